"""The quality of isid's results on real data, compared with other methods."""
