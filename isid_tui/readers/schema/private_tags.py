"""Tags that a tool shows to their owner alone, even on a public bookmark."""

# By the first word of a source's format, which the library stores. So the rule also covers sources loaded earlier.
# `for:ann` sent a link to Ann's inbox. XML that either tool may have written is called "Pinboard or Delicious".
_PREFIXES = {
    "Delicious": ("for:",),
    "Pinboard": (".", "for:"),
    "Shaarli": (".",),
}


def get_private_prefixes(source_format: str) -> tuple[str, ...]:
    """Returns the prefixes of a source's private tags. `source_format` is its `SourceReport.format`."""
    tool = source_format.partition(" ")[0]
    return _PREFIXES.get(tool, ())
