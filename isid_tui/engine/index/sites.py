"""The site (host name without www.) of each raw URL."""

import re
from dataclasses import dataclass

lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.strings import StringArray, store_strings
from isid_tui.runtime.progress import map_in_threads
lazy from isid_tui.engine.text.url_normalization import add_missing_scheme, add_missing_schemes

_SITE_PATTERN = r"^(?:[A-Za-z][\w+.-]*://(?:[^/?#]*@)?(?:[wW]{3}\.)?(?P<site>[^/?#:]*))?"
_URL_BATCH_SIZE = 100_000


@dataclass(frozen=True, eq=False)
class Sites(CacheEntry):
    """An item id that is not a URL maps to the site with the empty name."""

    site_of_url: Array
    names: StringArray


def extract_site(raw_url: str) -> str:
    match = re.match(_SITE_PATTERN, add_missing_scheme(raw_url))
    if match and match["site"]:
        return match["site"].lower()
    return ""


def build_sites(raw_urls: StringArray, builder: EntryBuilder) -> Sites:
    texts = raw_urls.to_arrow()

    def extract_names(start: int) -> pa.Array:
        matches = pc.extract_regex(add_missing_schemes(texts[start : start + _URL_BATCH_SIZE]), _SITE_PATTERN)
        return pc.utf8_lower(matches.field("site"))

    starts = range(0, max(1, len(texts)), _URL_BATCH_SIZE)
    names = pa.concat_arrays(list(map_in_threads(extract_names, starts, "Finding sites")))
    encoded = names.dictionary_encode()
    return Sites(encoded.indices.to_numpy(), store_strings(builder, [encoded.dictionary]))
