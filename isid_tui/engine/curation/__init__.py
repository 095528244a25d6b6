"""Applies curation decisions to exports, and reconciles them with new revisions."""
