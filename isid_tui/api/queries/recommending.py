"""Recommended links and similar users, with their reasons. The methods of `Collection` document their content."""

from collections.abc import Sequence

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import LazyColumn, build_label_column, build_list_column
from isid_tui.api.tables.table import Table
from isid_tui.engine.analysis import url_ranking
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.recommendations import similar_users
from isid_tui.engine.recommendations.content import TermField, get_content_model
from isid_tui.engine.recommendations.evidence import EvidenceFinder
from isid_tui.engine.recommendations.ranking import LinkProfile, rank_links
from isid_tui.engine.search.state_filters import mask_dead_urls
from isid_tui.engine.view import View
from isid_tui.model.errors import NotFound
from isid_tui.model.rows import RecommendationRow, SimilarUserRow
from isid_tui.model.settings import Subjects
from isid_tui.text.escaping import pluralize

_TAGS_PER_REASON = 2
_TERM_PHRASES = frozendict({TermField.TAG: "tagged {}", TermField.WORD: "mentions {}", TermField.SITE: "from {}"})


def recommend_links(snapshot: Snapshot, user: str) -> Table[RecommendationRow]:
    view = snapshot.tag_view
    if view.without_date_range().get_index().totals.users == 1:
        note = "This collection has one user, who saved every link. For related links, use isid recommend --like URL."
        return _build_empty_table(snapshot, note)
    try:
        profile = LinkProfile.from_user(view, _get_active_user_id(snapshot, user))
    except NotFound as error:
        return _build_empty_table(snapshot, str(error))
    table = _build_recommendation_table(snapshot, profile, f"their {pluralize(len(profile.urls), 'link')}")
    return table.with_note("" if table else f"There is no link that {user} has not saved.")


def recommend_similar_links(snapshot: Snapshot, urls: Sequence[str]) -> Table[RecommendationRow]:
    view = snapshot.tag_view
    if not urls:
        return _build_empty_table(snapshot, "Give at least one URL.")
    url_ids = view.get_posts().find_urls([url.strip() for url in urls])
    is_in_scope = url_ids >= 0
    is_in_scope[is_in_scope] = view.get_post_filter().url_post_counts[url_ids[is_in_scope]] > 0
    note = ""
    if not is_in_scope.all():
        # The URL may be private, so the note gives its position and not its text.
        positions = ", ".join(map(str, np.flatnonzero(~is_in_scope) + 1))
        note = f"No post has URL {positions} of the {len(urls):,} given. isid search finds URLs by any part."
    if not is_in_scope.any():
        return _build_empty_table(snapshot, note)
    profile = LinkProfile.from_urls(np.unique(url_ids[is_in_scope]))
    profile_name = "the given link" if len(profile.urls) == 1 else f"the {len(profile.urls):,} given links"
    table = _build_recommendation_table(snapshot, profile, profile_name)
    return table.with_note(note if note or table else "No other link shares a tag, a word, a site or a user.")


def list_similar_users(snapshot: Snapshot, user: str) -> Table[SimilarUserRow]:
    view = snapshot.view
    try:
        user_id = _get_active_user_id(snapshot, user)
    except NotFound as error:
        no_users = np.zeros(0, np.int64)
        return _build_user_table(view, no_users, np.zeros(0), build_list_column([])).with_note(str(error))

    model = similar_users.get_user_tag_model(view, snapshot.get_housekeeping_tags(view))

    def describe_match(other: int) -> str:
        shared_tags = similar_users.list_shared_tags(view, model, user_id, other, _TAGS_PER_REASON)
        return "; ".join(
            f"{tag} on {other_count:,} of theirs, {user_count:,} of {user}'s"
            for tag, user_count, other_count in shared_tags
        )

    users, similarities = similar_users.find_similar_users(model, user_id)
    table = _build_user_table(view, users, similarities, build_label_column(users, describe_match))
    if view.without_date_range().get_index().totals.users == 1:
        return table.with_note("This collection has one user, so there is nobody to compare with.")
    return table


def _get_active_user_id(snapshot: Snapshot, user: str) -> int:
    """Raises NotFound unless `user` has a post in scope."""
    user_id = snapshot.get_user_id(user)
    if not snapshot.tag_view.get_post_filter().user_post_counts[user_id]:
        raise NotFound("That user has no posts here: they are muted, dropped, private or outside the date range.")
    return user_id


def _build_user_table(view: View, users: Array, similarities: Array, reasons: LazyColumn) -> Table[SimilarUserRow]:
    link_counts = view.get_index().user_post_counts[users]
    table = builders.build_user_table(view, users, similarity=similarities, urls=link_counts, reason=reasons)
    return table.cast_rows(SimilarUserRow).sort("similarity")


def _build_empty_table(snapshot: Snapshot, note: str) -> Table[RecommendationRow]:
    table = builders.build_url_table(snapshot, np.zeros(0, np.int64), score=np.zeros(0), reason=build_list_column([]))
    return table.cast_rows(RecommendationRow).with_note(note)


def _build_recommendation_table(
    snapshot: Snapshot, profile: LinkProfile, profile_name: str
) -> Table[RecommendationRow]:
    """`profile_name` refers to the links of `profile` in a reason, as in "their 40 links"."""
    view = snapshot.tag_view
    model = get_content_model(view, snapshot.subjects is not Subjects.TAGS)
    links = rank_links(view, model, profile, mask_dead_urls(view), snapshot.get_housekeeping_tags(view))
    finder = EvidenceFinder(view, links)

    def describe_urls(positions: Array) -> list[str]:
        return [
            _describe_evidence(finder, url, len(profile.urls), profile_name) or _describe_prior(view, url)
            for url in links.urls[positions].tolist()
        ]

    def get_sort_key(positions: Array) -> Array:
        return np.unique_inverse(describe_urls(positions)).inverse_indices

    reasons = LazyColumn(describe_urls, get_sort_key)
    table = builders.build_url_table(snapshot, links.urls, score=links.scores, reason=reasons)
    return table.cast_rows(RecommendationRow).mark_as_sorted("score", descending=True)


def _describe_evidence(finder: EvidenceFinder, url: int, profile_size: int, profile_name: str) -> str:
    """Returns "" if `url` shares no term and no user with the profile."""
    facts = []
    if term := finder.find_term(url):
        links = _describe_links(term.link_count, profile_size, profile_name)
        facts.append(f"{_TERM_PHRASES[term.field].format(term.name)}, like {links}")
    if saver := finder.find_saver(url):
        short_name = f"the {profile_size:,}" if facts and profile_size > 1 else profile_name
        facts.append(f"{saver.name} saved it and {_describe_links(saver.link_count, profile_size, short_name)}")
    return "; ".join(facts)


def _describe_links(link_count: int, profile_size: int, profile_name: str) -> str:
    return profile_name if profile_size == 1 else f"{link_count:,} of {profile_name}"


def _describe_prior(view: View, url: int) -> str:
    user_count = int(view.get_post_filter().url_post_counts[url])
    description = f"no match, but saved by {user_count:,} {'user' if user_count == 1 else 'users'}"
    if url_ranking.has_scores(view) and not np.isnan(score := url_ranking.get_url_scores(view)[url]):
        return f"{description}, with a score of {score:,.12g}"
    return description
