"""What a table's columns mean: their roles, the layouts of known tools, and privacy marks."""
