"""Columns and roles that depend on a table's values, and not only on its column names."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells.arrow_columns import build_list_array, get_list_lengths, to_mask, to_strings
from isid_tui.readers.layouts import normalize_name

_REDDIT_PATH = r"^https?://[\w.]*reddit\.com/(?:r/(?P<subreddit>[^/]+)|u(?:ser)?/[^/]+)/comments/\w+/?(?P<slug>[^/?#]*)"
_FLOCCUS_PREFIX = "floccus:"
# These names state who saved a link. Others, such as `owner` and `account`, can describe the page.
_UNAMBIGUOUS_USER_NAMES = frozenset("user userid uid savedby addedby".split())
_REPOSITORY_COLUMNS = frozenset("stargazerscount stargazercount forks forkscount forkcount namewithowner".split())
_SAMPLE_SIZE = 200
_MIN_MATCH_RATIO = 0.8


def derive_reddit_columns(columns: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    """Returns an absolute permalink, and the title and the subreddit that its path contains."""
    name = next((name for name in columns if normalize_name(name) == "permalink"), None)
    if name is None:
        return {}
    permalinks = pc.replace_substring_regex(to_strings(columns[name]), "^/(r|u|user)/", r"https://www.reddit.com/\1/")
    subreddits, slugs = (part.fill_null("") for part in pc.extract_regex(permalinks, _REDDIT_PATH).flatten())
    titles = [unquote(slug).replace("_", " ").strip() for slug in slugs.to_pylist()]
    titles = ["" if title == "comment" else title[:1].upper() + title[1:] for title in titles]
    return {name: permalinks, "permalink slug": pa.array(titles, pa.string()), "permalink subreddit": subreddits}


def split_floccus_paths(tags: pa.Array) -> tuple[pa.Array, pa.Array | None]:
    """Returns `tags` without those like "floccus:>Kitchen>Bread", and the folder names in those, if any."""
    values = tags.flatten()
    is_path = pc.starts_with(values, _FLOCCUS_PREFIX)
    if not is_path.true_count:
        return tags, None
    paths = [
        [name for tag in row if tag.startswith(_FLOCCUS_PREFIX) for name in tag.split(">")[1:] if name]
        for row in tags.to_pylist()
    ]
    row_indices = np.repeat(np.arange(len(tags)), get_list_lengths(tags))
    sizes = np.bincount(row_indices[~to_mask(is_path)], minlength=len(tags))
    own_tags = build_list_array(sizes, values.filter(pc.invert(is_path)))
    return own_tags, pa.array(paths, pa.list_(pa.string()))


def is_page_owner_column(name: str, columns: Mapping[str, pa.Array], urls: pa.Array) -> bool:
    """Whether the column `name` has the owners of the pages, as in github.com/OWNER/x or OWNER.example.org."""
    if normalize_name(name) in _UNAMBIGUOUS_USER_NAMES:
        return False
    if "owner" in normalize_name(name) and not _REPOSITORY_COLUMNS.isdisjoint(map(normalize_name, columns)):
        return True
    rows = zip(to_strings(columns[name][:_SAMPLE_SIZE]).to_pylist(), urls[:_SAMPLE_SIZE].to_pylist(), strict=True)
    matches = [owner.casefold().lstrip("@") in _list_url_names(url) for owner, url in rows if owner and url]
    return bool(matches) and sum(matches) >= _MIN_MATCH_RATIO * len(matches)


def _list_url_names(url: str) -> list[str]:
    """The subdomain labels and the first path segments of `url`."""
    host, *segments = re.split(r"[/?#]", url.casefold().partition("://")[2], maxsplit=4)[:4]
    return [*host.split(".")[:-2], *(segment.lstrip("@~") for segment in segments)]
