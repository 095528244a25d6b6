"""One patcher for each `DocumentFormat`. `interface` documents what a patcher does."""
