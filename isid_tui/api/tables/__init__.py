"""`Table`, its columns and keys, and the builders of each kind of table."""
