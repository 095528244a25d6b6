"""Assigns links to the sections of a digest, so that no link or title appears twice."""

import re
from collections.abc import Callable
from dataclasses import replace

from isid_tui.api.queries.period_posts import TopicNames, get_url_ids, make_title_key
from isid_tui.model.rows import NotedUrlRow, Row
from isid_tui.output.report.digest_candidates import SectionCandidate
from isid_tui.output.report.digest_model import DigestSection

_MIN_LINK_COUNT = 2
# Removing these leaves the same key for the titles of a series, such as the releases of one program.
_VERSION_PATTERN = re.compile(r"[\d.]+|\b(?:alpha|beta|rc|released?|part)(?![a-z])", re.IGNORECASE)
# Patch releases resemble each other, so centrality alone would rank them first.
_PATCH_RELEASE_PATTERN = re.compile(r"\d\.\d+\.\d|changelog|history\.md", re.IGNORECASE)


class LinkAllocator:
    """`was_printed` tests whether an earlier digest printed a link."""

    def __init__(self, max_links: int, was_printed: Callable[[NotedUrlRow], bool]) -> None:
        self._max_links = max_links
        self._was_printed = was_printed
        self._used_urls: set[str] = set()
        self._used_titles: set[str] = set()
        # All the links of the sections so far, including those beyond `max_links`.
        self._covered_url_ids: set[int] = set()
        self._covered_terms: list[TopicNames] = []

    def reset_coverage(self, retained_terms: list[TopicNames] | None = None) -> None:
        """Lets later sections overlap earlier ones. Printed links are still not repeated.

        If `retained_terms` is given, later sections may also repeat any terms but those.
        """
        self._covered_url_ids.clear()
        if retained_terms is not None:
            self._covered_terms = retained_terms

    def allocate(self, candidate: SectionCandidate) -> DigestSection:
        """Returns the section of `candidate` with its best unused links, of which there may be none."""
        section = self._commit(candidate, self._select_links(candidate))
        if len(candidate.cluster) and not section.links:
            return replace(section, sentence=f"{section.sentence} Its links are listed elsewhere.")
        return section

    def allocate_if_distinct(self, candidate: SectionCandidate) -> DigestSection | None:
        """Returns None if earlier sections have the candidate's terms, half of its links, or all but one."""
        url_ids = get_url_ids(candidate.cluster)
        if 2 * len(url_ids - self._covered_url_ids) <= len(url_ids):
            return None
        if any(candidate.terms <= terms for terms in self._covered_terms):
            return None
        links = self._select_links(candidate)
        is_enough = len(links) >= min(_MIN_LINK_COUNT, self._max_links) and len(url_ids) >= _MIN_LINK_COUNT
        return self._commit(candidate, links) if is_enough else None

    def _select_links(self, candidate: SectionCandidate) -> list[NotedUrlRow]:
        """Returns the best unused links. Routine releases and further titles of a series only fill free slots."""
        links: dict[str, NotedUrlRow] = {}
        first_of_series: dict[str, str] = {}
        for link in candidate.cluster.best():
            key = _get_title_key(link) or link["url"]
            if link["url"] in self._used_urls or key in self._used_titles or key in links or self._was_printed(link):
                continue
            links[key] = link
            if not _is_routine_release(link):
                first_of_series.setdefault(get_series_key(link) or key, key)
            if len(first_of_series) == self._max_links or len(links) == 10 * self._max_links:
                break
        selected_keys = list(dict.fromkeys([*first_of_series.values(), *links]))[: self._max_links]
        selected_links = [link for key, link in links.items() if key in selected_keys]
        return sorted(selected_links, key=_is_routine_release)

    def _commit(self, candidate: SectionCandidate, links: list[NotedUrlRow]) -> DigestSection:
        self._used_urls.update(link["url"] for link in links)
        self._used_titles.update(filter(None, map(_get_title_key, links)))
        self._covered_url_ids |= get_url_ids(candidate.cluster)
        self._covered_terms.append(candidate.terms)
        return DigestSection(candidate.name, candidate.sentence, links)


def get_series_key(link: Row) -> str:
    return make_title_key(_VERSION_PATTERN.sub("", link["title"] or ""))


def _is_routine_release(link: NotedUrlRow) -> bool:
    """Whether `link` is a patch release or a changelog that neither a score nor several saves recommend."""
    has_popularity = link["users"] > 1 or link.get("score") is not None
    return not has_popularity and bool(_PATCH_RELEASE_PATTERN.search(link["title"] or ""))


def _get_title_key(link: NotedUrlRow) -> str:
    return make_title_key(link["title"] or "")
