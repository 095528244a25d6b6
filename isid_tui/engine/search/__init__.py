"""Full-text search over titles, notes, tags, URLs and page text."""
