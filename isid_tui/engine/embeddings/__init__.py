"""Static text embeddings from model2vec. The model is optional, so every caller also works without it."""
