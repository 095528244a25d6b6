"""URL canonicalization: which raw URLs identify the same page. docs/method.md gives the rules."""

import re
import unicodedata
from urllib.parse import unquote

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.strings import StringArray, find_indices
from isid_tui.engine.text.tracking_parameters import MAY_HAVE_TRACKING, remove_tracking_parameters
from isid_tui.runtime.progress import map_in_threads

# A URL without a scheme starts with a lower-case domain name. Anything else, such as Mr.Robot or 10.5, is an item id.
_SCHEMELESS_URL = r"^(?:[^\x00-,./:-`{-\x7f]+\.)+(?:[a-z]{2,}|xn--[a-z0-9-]+|[^\x00-\x7f]{2,})(?::[0-9]+)?(?:[/?#]|$)"
_HOST_LABEL = re.compile("[^.:]+")
_MAX_LABEL_LENGTH = 63
_URL_PATTERN = re.compile(
    r"(?P<scheme>https?)://(?P<login>[^/?#]*@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?#?(?P<rest>.*)",
    re.I | re.S,
)
_DEFAULT_PORTS = frozendict({"http": ":80", "https": ":443"})
_INDEX_FILE = re.compile(r"/index\.html?$")
_YOUTUBE_SHORT_HOST = "youtu.be"
_VIDEO_PATH = re.compile(r"/([\w-]+)/?")
# Unescaped, these characters would mean something else: / ? # & = + ; and % itself.
_RESERVED_ESCAPE = re.compile(r"%(2[356bf]|3[bdf])", re.I)
# Most URLs match none of these and skip the slow per-URL path.
_NEEDS_NORMALIZATION = (
    r"^(?:[^h]|h[^t]|ht[^t]|htt[^p]|http[^s:])"
    r"|^[^/]*//[^/]*[^a-z0-9./-]"
    r"|%|youtu\.be/|/index\.html?|/[?#]|[?&#]$|[?&][&#]"
    rf"|{MAY_HAVE_TRACKING}"
)
_CHUNK_SIZE = 100_000


def _normalize_url(raw_url: str) -> str:
    """Normalize the rarer differences. `compute_canonical_keys` handles the scheme, www. and a trailing slash."""
    parts = _URL_PATTERN.fullmatch(raw_url)
    if parts is None:
        return raw_url
    scheme = parts["scheme"].lower()
    host = _encode_host(parts["host"]).removesuffix(_DEFAULT_PORTS[scheme])
    path = _INDEX_FILE.sub("/", _decode_unreserved(parts["path"]))
    parameters = parts["query"] and remove_tracking_parameters(host, parts["query"])
    if host.removeprefix("www.") == _YOUTUBE_SHORT_HOST and (video := _VIDEO_PATH.fullmatch(path)):
        host = "youtube.com"
        path = "/watch"
        parameters = "&".join(filter(None, [f"v={video[1]}", parameters]))
    query = "?" + _decode_unreserved(parameters) if parameters else ""
    fragment = "#" + _decode_unreserved(parts["rest"]) if parts["rest"] else ""
    if query or fragment:
        path = path.removesuffix("/")
    return f"{scheme}://{parts['login'] or ''}{host}{path}{query}{fragment}"


def _encode_host(host: str) -> str:
    """Return `host` in lower case, with its non-ASCII labels in Punycode.

    The `idna` codec implements IDNA 2003, which would merge distinct domains such as faß.de and fass.de.
    """
    host = _decode_unreserved(host).lower()
    if host.isascii():
        return host
    return _HOST_LABEL.sub(lambda match: _encode_label(match[0]), unicodedata.normalize("NFKC", host))


def _encode_label(label: str) -> str:
    return label if label.isascii() or len(label) > _MAX_LABEL_LENGTH else "xn--" + label.encode("punycode").decode()


def add_missing_schemes(raw_urls: pa.Array) -> pa.Array:
    """Prefix https:// to each of `raw_urls` that starts with a domain name."""
    is_schemeless = pc.match_substring_regex(raw_urls, _SCHEMELESS_URL)
    if not is_schemeless.true_count:
        return raw_urls
    return pc.if_else(is_schemeless, pc.utf8_replace_slice(raw_urls, 0, 0, "https://"), raw_urls)


def add_missing_scheme(raw_url: str) -> str:
    """Scalar `add_missing_schemes`."""
    return f"https://{raw_url}" if re.match(_SCHEMELESS_URL, raw_url) else raw_url


def _decode_unreserved(text: str) -> str:
    if "%" not in text:
        return text
    protected = _RESERVED_ESCAPE.sub(lambda match: f"%25{match[1].upper()}", text)
    return unquote(protected, errors="backslashreplace")


def compute_canonical_keys(raw_urls: pa.Array) -> pa.Array:
    """Return a key per raw URL that is equal for equivalent URLs. A non-HTTP value is its own key."""
    raw_urls = add_missing_schemes(raw_urls)
    is_web = pc.match_substring_regex(raw_urls, "(?i)^https?://")
    needs_normalization = pc.and_(is_web, pc.match_substring_regex(raw_urls, _NEEDS_NORMALIZATION))
    if needs_normalization.true_count:
        normalized = pa.array(map(_normalize_url, raw_urls.filter(needs_normalization).to_pylist()), raw_urls.type)
        raw_urls = pc.replace_with_mask(raw_urls, needs_normalization, normalized)
    keys = pc.replace_substring_regex(raw_urls, r"^https?://(?:www\.)?", "//", max_replacements=1)
    ends_in_slash = pc.ends_with(keys, "/")
    if ends_in_slash.true_count:
        is_path_end = pc.and_(is_web, pc.match_substring_regex(keys, "^[^?#]*/$"))
        keys = pc.if_else(is_path_end, pc.utf8_slice_codeunits(keys, 0, -1), keys)
    return keys


def _compute_keys_in_chunks(raw_urls: pa.Array) -> pa.ChunkedArray:
    chunks = (raw_urls[start : start + _CHUNK_SIZE] for start in range(0, len(raw_urls), _CHUNK_SIZE))
    return pa.chunked_array(list(map_in_threads(compute_canonical_keys, chunks)), raw_urls.type)


def assign_canonical_ids(raw_urls: StringArray) -> Array:
    """Return the canonical URL id of each raw URL, which is the id of the first equivalent raw URL."""
    if not len(raw_urls):
        return np.zeros(0, np.int32)
    texts = raw_urls.to_arrow()
    encoded = pc.dictionary_encode(_compute_keys_in_chunks(texts))
    key = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    # Keys are numbered as they first appear, so each new one is higher than all before it.
    is_new = np.diff(np.maximum.accumulate(key), prepend=-1) > 0
    return np.flatnonzero(is_new).astype(np.int32)[key]


def find_equivalent_urls(queries: pa.Array, raw_urls: StringArray) -> Array:
    """Return, for each of `queries`, the id of an equivalent URL in `raw_urls`, or -1."""
    candidates = np.arange(len(raw_urls))
    if len(queries) == 1:
        parts = _URL_PATTERN.fullmatch(add_missing_scheme(queries[0].as_py()))
        site = _encode_host(parts["host"]).removeprefix("www.").partition(":")[0] if parts else ""
        if site in (_YOUTUBE_SHORT_HOST, "youtube.com"):
            site = "youtu"  # The prefix that both hosts share.
        # An internationalized host has several spellings, so no substring identifies it.
        if "xn--" not in site:
            candidates = np.flatnonzero(raw_urls.mask_containing(site)) if site else candidates[:0]
    indices = find_indices(_compute_keys_in_chunks(raw_urls.to_arrow(candidates)), compute_canonical_keys(queries))
    return np.append(candidates, -1)[indices]
