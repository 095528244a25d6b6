"""Values, sentences and reports as text for a terminal."""
