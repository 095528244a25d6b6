"""Reduces a collection's tags to a vocabulary of a given size. docs/pruning.md describes the method."""
