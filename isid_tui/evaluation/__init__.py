"""The ISID paper's figures, computed for a collection."""
