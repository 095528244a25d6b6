"""Converts DOIs to URLs."""

import re
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

_DOI_PATTERN = r"(?i)^(?:(?:urn:)?doi:? *|info:doi/|(?:dx\.|www\.)?doi\.org/)?(10\.\d{4,9}(?:\.\d+)*/\S+)$"
_DOI = re.compile(_DOI_PATTERN)


def resolve_doi(text: str) -> str:
    """Returns the doi.org URL if `text` is a DOI, with or without a prefix such as `doi:`. Otherwise returns `text`."""
    match = _DOI.match(text)
    return f"https://doi.org/{quote(match[1], safe='/:;,()+=@%')}" if match else text


def resolve_doi_column(texts: pa.Array) -> pa.Array:
    if not pc.starts_with(texts, "http").false_count:
        return texts
    is_doi = pc.match_substring_regex(texts, _DOI_PATTERN)
    if not is_doi.true_count:
        return texts
    return pc.replace_with_mask(texts, is_doi, pa.array(map(resolve_doi, texts.filter(is_doi).to_pylist())))
