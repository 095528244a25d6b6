"""Cycles through the values of an option, for the keys that switch it."""

from collections.abc import Sequence


def get_next_choice[Item](choices: Sequence[Item], current: Item) -> Item:
    return choices[(choices.index(current) + 1) % len(choices)]
