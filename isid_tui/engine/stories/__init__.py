"""Burst detection: events and phases, in which words or tags were far more frequent than their baseline."""
