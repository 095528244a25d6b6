"""Closed frequent itemset mining. A topic is a closed frequent set of tags."""
