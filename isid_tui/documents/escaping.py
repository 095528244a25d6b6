"""How the raw text of a value encodes its characters."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Escaping:
    # Matches one escape sequence.
    sequence: re.Pattern[str]
    # Decodes one match of `sequence`.
    decode: Callable[[str], str]
    # Encodes any text.
    encode: Callable[[str], str]

    def decode_with_offsets(self, raw: str) -> tuple[str, Sequence[int]]:
        """The decoded text, and the offset in `raw` of each of its characters and of its end."""
        if not self.sequence.search(raw):
            return raw, range(len(raw) + 1)
        parts = []
        offsets: list[int] = []
        offset = 0
        for match in self.sequence.finditer(raw):
            decoded = self.decode(match[0])
            if decoded != match[0]:
                parts += [raw[offset : match.start()], decoded]
                offsets += [*range(offset, match.start()), *[match.start()] * len(decoded)]
                offset = match.end()
        return "".join([*parts, raw[offset:]]), [*offsets, *range(offset, len(raw) + 1)]


NO_ESCAPING = Escaping(re.compile("(?!)"), str, str)
