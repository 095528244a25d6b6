"""Duplicate tag detection: candidate pairs from names, meaning and usage, scored by logistic regression."""
