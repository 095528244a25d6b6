"""String storage, tokenization, and the normalization of tags and URLs."""
