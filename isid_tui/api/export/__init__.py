"""The content of a full export, for the output layer to write."""
