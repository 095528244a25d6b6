"""The Prune screen, on which the user reviews, overrules and applies a pruning plan."""
