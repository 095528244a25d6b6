"""Row keys for each row type. Ids are not stable, so a key stores names and is resolved again in each table."""

import numpy as np

from isid_tui.api.tables.table import RowKeyMapper
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.mining.topics import Topics
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.strings import StringArray
from isid_tui.model.keys import PostKey, RowKey, SiteKey, TagKey, TopicKey, UrlKey, UserKey, WordKey
from isid_tui.model.settings import Subjects


def build_tag_keys(index: TagIndex, tags: Array) -> RowKeyMapper:
    """A tag that was merged or renamed is found under its new name."""
    key_type = TagKey if index.scope.subjects is Subjects.TAGS else WordKey

    def match_key(key: RowKey, positions: Array) -> Array:
        return _match_id(tags[positions], index.find_tag(key.name) if isinstance(key, TagKey | WordKey) else None)

    return RowKeyMapper(lambda positions: [key_type(name) for name in index.get_names(tags[positions])], match_key)


def build_topic_keys(topics: Topics, ids: Array) -> RowKeyMapper:
    """A set of tags that is no longer closed is found as the topic with the same posts."""

    def match_key(key: RowKey, positions: Array) -> Array:
        if not isinstance(key, TopicKey):
            return _match_id(positions, None)
        tags = [topics.index.find_tag(name) for name in key.tags]
        known_tags = [tag for tag in tags if tag is not None]
        return _match_id(ids[positions], topics.find_closure(known_tags) if len(known_tags) == len(tags) else None)

    return RowKeyMapper(
        lambda positions: [TopicKey(tuple(tags)) for tags in topics.get_names(ids[positions])], match_key
    )


def build_url_keys(index: TagIndex, urls: Array) -> RowKeyMapper:
    def match_key(key: RowKey, positions: Array) -> Array:
        return _match_id(urls[positions], index.posts.find_url(key.url) if isinstance(key, UrlKey) else None)

    return RowKeyMapper(
        lambda positions: [UrlKey(raw_url) for raw_url in index.get_display_urls(urls[positions])], match_key
    )


def build_user_keys(posts: Posts, users: Array) -> RowKeyMapper:
    def match_key(key: RowKey, positions: Array) -> Array:
        return _match_id(users[positions], posts.users.find(key.name) if isinstance(key, UserKey) else None)

    return RowKeyMapper(lambda positions: [UserKey(name) for name in posts.users.take(users[positions])], match_key)


def build_site_keys(names: StringArray) -> RowKeyMapper:
    """Column positions are site ids."""

    def match_key(key: RowKey, positions: Array) -> Array:
        return _match_id(positions, names.find(key.name) if isinstance(key, SiteKey) else None)

    return RowKeyMapper(lambda positions: [SiteKey(name) for name in names.take(positions)], match_key)


def build_record_keys(posts: Posts, records: Array | None = None) -> RowKeyMapper:
    """`records` maps positions to record ids. If it is None, positions are post ids."""
    all_records = posts.records

    def get_record_ids(positions: Array) -> Array:
        return positions if records is None else records[positions]

    def get_keys(positions: Array) -> list[RowKey]:
        users = posts.users.take(all_records.user[get_record_ids(positions)])
        raw_urls = posts.raw_urls.take(all_records.raw_url[get_record_ids(positions)])
        return [PostKey(user, raw_url) for user, raw_url in zip(users, raw_urls, strict=True)]

    def match_key(key: RowKey, positions: Array) -> Array:
        if not isinstance(key, PostKey):
            return _match_id(positions, None)
        is_same_user = _match_id(all_records.user[get_record_ids(positions)], posts.users.find(key.user))
        return is_same_user & _match_id(all_records.raw_url[get_record_ids(positions)], posts.raw_urls.find(key.url))

    return RowKeyMapper(get_keys, match_key)


def _match_id(ids: Array, target_id: int | None) -> Array:
    return np.zeros(len(ids), bool) if target_id is None else ids == target_id
