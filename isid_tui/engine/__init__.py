"""Everything derived from a library: the tag index, topics, clusters and trends. All of it can be rebuilt."""
