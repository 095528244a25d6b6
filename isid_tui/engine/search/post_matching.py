"""Finds the posts that match a filter term with a field."""

import numpy as np

from isid_tui.engine.curation.former_tags import mask_former_tag_posts
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.search.date_filters import mask_days
from isid_tui.engine.search.folded_strings import get_folded_sites, get_folded_users
from isid_tui.engine.search.state_filters import get_state_mask
from isid_tui.engine.search.syntax import FilterField, FilterTerm, normalize_site
from isid_tui.engine.search.tag_matching import mask_posts_with_tags, match_tag_name
from isid_tui.engine.view import View
from isid_tui.model.settings import LinkState, Subjects, make_invalid_choice_error


def match_posts(view: View, term: FilterTerm) -> Array:
    """Returns a mask, shape (post_count,), that disregards the negation of `term`. It may be read-only."""
    posts = view.get_posts()
    assert term.field
    match term.field:
        case FilterField.IS:
            return get_state_mask(view, _parse_state(term.text))
        case FilterField.USER:
            return _match_users(view, term)[posts.user]
        case FilterField.SITE:
            return _match_sites(view, term)[view.get_sites().site_of_url][posts.url]
        case FilterField.DATE:
            return mask_days(posts.day, term.text)
        case FilterField.TAG:
            return _match_tag_posts(view.with_subjects(Subjects.TAGS), term)


def _match_tag_posts(view: View, term: FilterTerm) -> Array:
    """A tag that a pruning left on no post matches the posts that had it."""
    index = view.get_index()
    post_mask = mask_posts_with_tags(index, match_tag_name(view, term))
    if view.prunings and ((tag := index.find_tag(term.text)) is None or not index.counts[tag]):
        post_mask |= mask_former_tag_posts(view, term.text, is_exact=True)
    return post_mask


def _parse_state(text: str) -> LinkState:
    """A prefix of the state is accepted, since `text` may be incomplete."""
    state = next((state for state in LinkState if state.startswith(text.lower())), None)
    if state is None:
        raise make_invalid_choice_error("is:", text, LinkState)
    return state


def _match_users(view: View, term: FilterTerm) -> Array:
    """Return a mask of the exact name if it exists, otherwise of the names that contain the text."""
    names = view.get_posts().users
    user_id = names.find(term.text)
    if user_id is None and not term.exact:
        return get_folded_users(view).mask_containing(term.text)
    matches = np.zeros(len(names), bool)
    if user_id is not None:
        matches[user_id] = True
    return matches


def _match_sites(view: View, term: FilterTerm) -> Array:
    """Return a mask of the site and its subdomains if any exist, otherwise of the sites that contain the text."""
    names = view.get_sites().names
    text = normalize_site(term.text)
    candidates = names.find_containing(text, at_start=True, at_end=True)
    is_within = [f".{name}".endswith(f".{text}") for name in names.take(candidates)]
    matching_ids = candidates[np.array(is_within, bool)]
    if not len(matching_ids) and not term.exact:
        return get_folded_sites(view).mask_containing(text)
    matches = np.zeros(len(names), bool)
    matches[matching_ids] = True
    return matches
