"""Bounds on input, far above real use. docs/formats.md and docs/keys.md list them."""

MAX_RECORD_BYTES = 32 << 20
# JSON, feeds and Markdown are parsed whole.
MAX_DOCUMENT_BYTES = 1 << 30
MAX_NESTING_DEPTH = 100
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_MEMBERS = 100_000
# An archive may unpack to this many bytes, or to MAX_UNPACKED_RATIO times its own size if that is more.
MAX_UNPACKED_BYTES = 1 << 30
MAX_UNPACKED_RATIO = 100
MAX_TAGS_PER_POST = 1_000
# Each word of a query scans the whole collection.
MAX_QUERY_WORDS = 100
MAX_TOPICS = 2_000_000
# A collection with 2 to this many users is a team's.
MAX_TEAM_SIZE = 20
