"""Downloads pages on explicit request. Requires the `fetch` extra."""
