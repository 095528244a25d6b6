"""The candidate sections of a digest that have links: stories, trends, pinned topics and subjects."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from isid_tui.api import Cluster, Collection, Table, Trends
from isid_tui.api.queries.period_posts import PeriodPosts, TopicNames, get_url_ids, make_topic_names
from isid_tui.api.queries.period_subjects import PeriodSubject, is_format_name
from isid_tui.model.keys import WordKey
from isid_tui.model.rows import StoryRow, TrendRow
from isid_tui.model.settings import Count, StoryKind, StoryState, Subjects, TrendOf, Unit
from isid_tui.output.terminal import formatting
from isid_tui.text.escaping import pluralize

_MIN_PHASE_POST_COUNT = 3
# A word needs this many posts in total to show whether a tag of the same name is a new subject.
_MIN_WORD_POST_COUNT = 10
# A story belongs to a topic, or to a later period than its first, that has this fraction of its posts.
_MIN_POST_FRACTION = 1 / 3
# Beyond this many, the significant trends of a large collection are redundant.
_MAX_TREND_CANDIDATES = 100
_MIN_Q_VALUE = 1e-300


@dataclass(frozen=True, eq=False)
class SectionCandidate:
    """`cluster` has its posts in the period. `terms` identifies its subject, and `start` is a story's first day."""

    name: str
    sentence: str
    cluster: Cluster
    terms: TopicNames = frozenset()
    start: str = ""
    # Whether it is included regardless of overlap and of the default section limit.
    is_required: bool = False
    # Whether it is a story that has only one or two posts so far.
    is_emerging: bool = False


def list_story_candidates(collection: Collection, posts: PeriodPosts) -> list[SectionCandidate]:
    """Returns stories by descending -log(q-value), weighted by the fraction of their posts in the period."""
    if (bounds := posts.bounds) is None:
        return []
    first_day, last_day = bounds
    weights = {}
    for row in collection.stories().without("name", "links"):
        if row["start"] > last_day or row["end"] < first_day:
            continue
        story = collection.story(row)
        elapsed = posts.truncate(story.cluster)
        cluster = posts.restrict(elapsed)
        post_fraction = len(cluster) / row["posts"]
        begins_in_period = row["start"] >= first_day
        is_in_topic = len(posts.select_topic(story.cluster)) >= _MIN_POST_FRACTION * row["posts"]
        has_enough_posts = row["kind"] == StoryKind.EVENT or len(cluster) >= _MIN_PHASE_POST_COUNT
        continues = has_enough_posts and post_fraction >= _MIN_POST_FRACTION
        if len(cluster) and is_in_topic and (begins_in_period or continues):
            name = story.row["name"]
            sentence = _describe_story(story.row, elapsed, cluster, posts, collection.is_personal)
            is_emerging = len(elapsed) < _MIN_PHASE_POST_COUNT
            sentence = f"Emerging: {sentence}" if is_emerging else sentence
            terms = make_topic_names(name, row["words"][0])
            candidate = SectionCandidate(name, sentence, cluster, terms, row["start"], begins_in_period, is_emerging)
            weights[candidate] = post_fraction * -math.log(max(row["chance"], _MIN_Q_VALUE))
    stories = [story for story in weights if not any(_is_part_of(story, other) for other in weights)]
    return sorted(stories, key=lambda story: -weights[story])


def _is_part_of(story: SectionCandidate, other: SectionCandidate) -> bool:
    """Whether `other` is a larger story of the same name with most links of `story`, as a phase has its event's."""
    if story.name != other.name or len(story.cluster) >= len(other.cluster) or not other.is_required:
        return False
    url_ids = get_url_ids(story.cluster)
    return 2 * len(url_ids & get_url_ids(other.cluster)) > len(url_ids)


def _describe_story(row: StoryRow, elapsed: Cluster, cluster: Cluster, posts: PeriodPosts, is_personal: bool) -> str:
    """Describes `elapsed`, the story's posts up to the end of the period. `cluster` has those in the period."""
    stats = elapsed.stats()
    clipped_row = {
        **row,
        "posts": stats["posts"],
        "users": stats["users"],
        "start": stats["first"],
        "end": stats["last"],
        "state": StoryState.OVER,
    }
    if len(cluster) == len(elapsed) and (posts.unit not in (None, Unit.YEAR) or len(elapsed) < _MIN_PHASE_POST_COUNT):
        clipped_row["kind"] = StoryKind.EVENT  # An event's dates are given as days, a phase's as months.
    if posts.topic_tags and row["first_user"] not in elapsed.users().column("user"):
        clipped_row["first_user"] = elapsed.users().sort("first", descending=False)[0]["user"]
    sentence = formatting.describe_story(clipped_row, is_personal or stats["users"] == 1)
    if len(cluster) == len(elapsed):
        return sentence
    return f"{sentence} This {posts.unit or 'period'} had {len(cluster):,} of them."


def iter_trend_candidates(
    collection: Collection, posts: PeriodPosts, epsilon: float, count: Count | str | None
) -> Iterator[SectionCandidate]:
    """Yields the significant trends of `posts`, which must be a calendar period, by descending surprise."""
    assert posts.unit
    kinds = [TrendOf.WORDS, TrendOf.TAGS, TrendOf.TOPICS]
    subjects = Subjects.TAGS
    if posts.topic_tags and posts.topic.snapshot.subjects is not Subjects.TAGS:
        kinds = [TrendOf.WORDS]
        subjects = posts.topic.snapshot.subjects
    collection = collection.using(subjects=subjects)
    all_trends = [collection.trending(kind, posts.unit, count, posts.topic_tags) for kind in kinds]
    tables = [trends.table(posts.label, epsilon, "surprise") for trends in all_trends]
    trend_rows = [
        (trends, row) for trends, table in zip(all_trends, tables, strict=True) for row in table[:_MAX_TREND_CANDIDATES]
    ]
    trend_rows.sort(key=lambda pair: -pair[1]["score"])
    for trends, row in trend_rows:
        # A term that rose in the previous period may still exceed its expected count, but is no longer rising.
        if not row["real"] or row["f1"] <= row["f0"] or row["sigmas"] < 1:
            continue
        names = row["tags"] if trends.of is TrendOf.TOPICS else [trends.get_item_name(row)]
        names = [name for name in names if not make_topic_names(name) <= make_topic_names(*posts.topic_tags)]
        if len(names) <= (trends.of is TrendOf.TOPICS) or any(map(is_format_name, names)):
            continue
        if trends.of is not TrendOf.WORDS and any(map(collection.is_housekeeping, names)):
            continue
        if trends.of is TrendOf.TAGS and _is_tagging_change(collection, row["tag"], posts, rising_words=tables[0]):
            continue
        sentence = _describe_trend(trends, row)
        yield SectionCandidate(" + ".join(names), sentence, trends.why(row), make_topic_names(*names))


def _is_tagging_change(collection: Collection, tag: str, posts: PeriodPosts, rising_words: Table[TrendRow]) -> bool:
    """Whether `tag` is an established title word that is not rising, so that only the tagging has changed."""
    if len(posts.truncate(collection.cluster().with_words(tag))) < _MIN_WORD_POST_COUNT:
        return False
    index = rising_words.find(WordKey(tag))
    return index is None or rising_words[index]["actual"] < 3 * rising_words[index]["usual"]


def _describe_trend(trends: Trends, row: TrendRow) -> str:
    qualifier = {TrendOf.WORDS: "on this", TrendOf.TAGS: "with this tag", TrendOf.TOPICS: "with these tags"}[trends.of]
    if trends.observation_unit == "user":
        saved = f"{formatting.format_user_count(row['actual'])} saved links {qualifier}"
    else:
        saved = f"{pluralize(row['actual'], 'link')} {qualifier}"
    return f"{saved}, {formatting.describe_baseline(row['usual'])}."


def get_link_noun(posts: PeriodPosts) -> str:
    """Returns "new link" if `posts` excludes the links of earlier digests, else "link"."""
    return "new link" if posts.excluded_url_ids else "link"


def iter_pin_candidates(posts: PeriodPosts) -> Iterator[SectionCandidate]:
    for pin in posts.iter_pinned_topics():
        link_count = pin.cluster.stats()["urls"]
        if not posts.has_data:
            sentence = "A pinned topic. There is no data for this period."
        elif link_count:
            sentence = f"A pinned topic: {pluralize(link_count, get_link_noun(posts))}."
        else:
            sentence = f"A pinned topic. It had no {get_link_noun(posts)}s in this period."
        yield SectionCandidate(pin.name, sentence, pin.cluster, make_topic_names(*pin.tags), is_required=True)


def iter_subject_candidates(subjects: Iterable[PeriodSubject], posts: PeriodPosts) -> Iterator[SectionCandidate]:
    total_count = posts.cluster.stats()["urls"]
    for subject in subjects:
        link_count = subject.cluster.stats()["urls"]
        evidence = "mention it" if subject.is_word else "have this tag"
        sentence = f"A main subject: {link_count:,} of the {pluralize(total_count, get_link_noun(posts))} {evidence}."
        yield SectionCandidate(subject.name, sentence, subject.cluster, make_topic_names(subject.name))
