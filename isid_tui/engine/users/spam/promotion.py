"""Self-promotion: most of a user's links are to one site, which few other users save."""

from collections.abc import Iterator

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.users.reception import get_reception
from isid_tui.engine.users.spam.findings import SpamFinding
from isid_tui.engine.view import View
from isid_tui.text.escaping import pluralize

_MIN_POST_COUNT = 10
_MIN_SITE_SHARE = 0.6
# A site is shared if this many other users save it, or in a small collection this fraction of them.
_SHARED_SITE_USERS = 10
_SHARED_SITE_USER_FRACTION = 0.25
# These hosts have many unrelated authors, even in a collection where only one user reads them.
_MULTI_AUTHOR_HOSTS = frozenset(
    """arxiv.org bitbucket.org bsky.app codeberg.org dev.to doi.org flickr.com github.com gitlab.com medium.com
    news.ycombinator.com reddit.com stackexchange.com stackoverflow.com twitter.com vimeo.com web.archive.org
    wikipedia.org x.com youtu.be youtube.com""".split()
)


def detect_promotion(view: View) -> Iterator[SpamFinding]:
    """`view` must index tags."""
    index = view.get_index()
    posts = index.posts
    sites = view.get_sites()
    included = index.included_mask
    pairs, counts = arrays.count_unique(arrays.pack_keys(posts.user[included], sites.site_of_url[posts.url[included]]))
    user, site = arrays.unpack_keys(pairs)
    other_user_counts = np.bincount(site, minlength=len(sites.names)) - 1
    shared_user_count = min(_SHARED_SITE_USERS, _SHARED_SITE_USER_FRACTION * (index.totals.users - 1))
    is_candidate = (
        (counts >= _MIN_POST_COUNT)
        & (counts >= _MIN_SITE_SHARE * index.user_post_counts[user])
        & (other_user_counts[site] < shared_user_count)
    )
    user, site = arrays.select_rows(is_candidate, user, site)
    for user_id, site_id, name in zip(user.tolist(), site.tolist(), sites.names.take(site), strict=True):
        if name and not _is_multi_author_host(name):
            yield _build_finding(view, user_id, site_id, name, int(other_user_counts[site_id]))


def _is_multi_author_host(name: str) -> bool:
    return name in _MULTI_AUTHOR_HOSTS or name.partition(".")[2] in _MULTI_AUTHOR_HOSTS


def _build_finding(view: View, user: int, site: int, site_name: str, other_user_count: int) -> SpamFinding:
    user_posts = view.get_selection((), None, user).posts
    posts = user_posts[view.get_sites().site_of_url[view.get_posts().url[user_posts]] == site]
    well_received_count = int(get_reception(view).is_well_received[posts].sum())
    # An author whose links others value is less likely to be unwanted.
    score = (len(posts) - 0.75 * well_received_count) / (len(user_posts) + _MIN_POST_COUNT)
    others = pluralize(other_user_count, "other user") if other_user_count else "no other user"
    reason = f"{len(posts):,} of {len(user_posts):,} links are to {site_name}, saved by {others}"
    if 2 * well_received_count > len(posts):
        reason += f"; {well_received_count:,} were well received"
    return SpamFinding(user, score, reason, posts)
