"""The row types. A row is a dictionary, with the keys that it also has in JSON. Days and times are ISO 8601."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

# Precedes a row whose `approximate` is true, in a table for display.
APPROXIMATE_MARK = "≈"

# A row of any type, for code that is generic over a table's columns.
Row = Mapping[str, Any]


class ClusterStats(TypedDict):
    """The totals of some posts, with their first and last day."""

    posts: int
    users: int
    urls: int
    first: str | None
    last: str | None


class Stats(ClusterStats):
    """The totals of a collection. `private`, `tagged` and `dated` count posts."""

    tags: int
    private: int
    tagged: int
    dated: int
    support: int


class TagRow(TypedDict):
    tag: str
    posts: int


class CountedTagRow(TagRow):
    users: int
    urls: int


class SpelledTagRow(CountedTagRow):
    first: str | None
    last: str | None
    spellings: list[str]
    housekeeping: bool


class HousekeepingRow(TagRow):
    reason: str


class TreeRow(TagRow):
    """`depth` is 0 for a root. `children` is a count, and `kind` is subject, qualifier or housekeeping."""

    parent: str | None
    depth: int
    children: int
    kind: str


class ThemeRow(CountedTagRow):
    covers: float
    beside: list[str]


class DuplicateRow(TagRow):
    """`reason` describes the name match, and `use` the usage. `family` lists all likely synonyms of `into`."""

    into: str
    into_posts: int
    # `synonym`, or `narrower` if `tag` is a subtopic of `into`.
    relation: str
    score: float
    reason: str
    use: str
    family: list[str]


class SpellingRow(TypedDict):
    spelling: str
    posts: int


class TopicRow(TypedDict):
    tags: list[str]
    users: int
    urls: int
    posts: int
    lift: float
    # Among the topics of a URL, a user or a site: how many of its posts are in this one.
    matches: NotRequired[int]
    # If any topic is pinned: this one's name, which may be empty, or None.
    pinned: NotRequired[str | None]
    coherence: NotRequired[float | None]


class FoldedTopicRow(TopicRow):
    """`folded` is the number of other topics with nearly the same posts, which this row represents."""

    folded: int


class RelatedTopicRow(TypedDict):
    tags: list[str]
    shared: int
    overlap: float


class _UrlFields(TypedDict):
    url: str
    title: str
    # Only if fetching has found some link dead.
    dead: NotRequired[bool]


class UrlRow(_UrlFields):
    users: int
    site: str
    first: str | None
    # Only if the collection has scores: the maximum among the URL's posts, or None.
    score: NotRequired[float | None]


class NotedUrlRow(UrlRow):
    notes: str


class BookmarkRow(UrlRow):
    private: bool
    tags: list[str]
    time: str | None
    notes: str


class FoundUrlRow(UrlRow):
    match: str
    approximate: NotRequired[bool]


class SimilarUrlRow(_UrlFields):
    similarity: float


class MisfitRow(_UrlFields):
    fit: float


class SuggestionRow(_UrlFields):
    suggested: list[str]
    confidence: list[float]


class UserRow(TypedDict):
    user: str
    urls: int
    first: str | None
    # Only among the users of a topic, in a collection of several: their score as an expert, or 0.
    expertise: NotRequired[float]
    # The evidence for `expertise`.
    reason: NotRequired[str]


class ExpertRow(TypedDict):
    user: str
    score: float
    reason: str


class SpecialityRow(TagRow):
    """`share` is of the user's posts, and `lift` its ratio to the tag's share of all posts."""

    share: float
    lift: float
    reason: str


class SpamRow(TypedDict):
    """`kind` is a `SpamKind`, and `score` the strength of the evidence, from 0 to 1."""

    user: str
    kind: str
    score: float
    reason: str


class CommunityRow(TypedDict):
    """`tags` are its distinctive tags, `posts` its members' posts with any of them, and `members` the most central."""

    name: str
    users: int
    posts: int
    members: list[str]
    tags: list[str]
    reason: str
    # Only among a user's communities: the cosine of their profile and its centroid.
    similarity: NotRequired[float]


class MemberRow(TypedDict):
    user: str
    similarity: float
    reason: str
    # `similarity`, shrunk for a user with few posts.
    centrality: float


class SimilarUserRow(TypedDict):
    user: str
    similarity: float
    urls: int
    reason: str


class RecommendationRow(_UrlFields):
    score: float
    reason: str


class SiteRow(TypedDict):
    site: str
    posts: int
    urls: int


class PostRow(TypedDict):
    user: str
    url: str
    title: str
    tags: list[str]
    time: str | None
    private: bool
    # Only if the collection has scores: its votes or points, or None.
    score: NotRequired[float | None]


class LinkRow(PostRow):
    """A post with the decisions applied to its tags."""

    notes: str
    dead: NotRequired[bool]
    # After a search: the words around the match.
    match: NotRequired[str]
    # After a semantic or fuzzy search: whether the link does not match every term.
    approximate: NotRequired[bool]


class ChangeRow(TypedDict):
    """`details` lists the modified fields. A link that was added without tags has `suggested` ones."""

    change: str
    url: str
    title: str
    details: str
    suggested: list[str]
    confidence: list[float]
    tags: list[str]
    notes: str
    time: str | None
    user: str
    private: bool


# The columns of a full export as CSV or Markdown. isid recognizes its own exports by this exact header.
FULL_EXPORT_COLUMNS = ("url", "title", "notes", "tags", "time", "user", "private")
# These follow FULL_EXPORT_COLUMNS, each only if some entry has a value for it.
OPTIONAL_FULL_EXPORT_COLUMNS = ("folder", "unread", "archived", "favorite", "score")


class TrendRow(TypedDict):
    """The item is a `tag`, a topic's `tags`, a `word`, or a `url` with its `title`."""

    period: str
    tag: NotRequired[str]
    tags: NotRequired[list[str]]
    word: NotRequired[str]
    url: NotRequired[str]
    title: NotRequired[str]
    dead: NotRequired[bool]
    f0: int
    f1: int
    expected: float
    sigmas: float
    score: float
    actual: int
    usual: float
    chance: float
    real: bool
    incomplete: bool


class GrowthRow(TypedDict):
    """The item is a `tag`, a topic's `tags` or a `word`. `since` and `until` are the first and last fitted period."""

    tag: NotRequired[str]
    tags: NotRequired[list[str]]
    word: NotRequired[str]
    # 0.2 is +20% a year.
    annual_change: float
    start_share: float
    end_share: float
    q_value: float
    since: str
    until: str
    # The period with the highest share, if the item rose and then fell.
    peak: str | None
    posts: int


class ItemGrowth(TypedDict):
    """`kind` is rising, falling, steady, seasonal, introduced, retired, burst, flood or verbosity.

    A rising or falling item has the keys from `annual_change` to `peak`, as in `GrowthRow`, except that `since` is None
    if the fit starts with the history. A seasonal item has its `month`, from 1.
    """

    kind: str
    annual_change: NotRequired[float]
    start_share: NotRequired[float]
    end_share: NotRequired[float]
    q_value: NotRequired[float]
    since: NotRequired[str | None]
    peak: NotRequired[str | None]
    month: NotRequired[int]


class CommonGroundRow(TagRow):
    """`member_posts` are the post counts of `members`, in descending order."""

    effective_users: float
    users: int
    member_posts: list[int]
    members: list[str]


class TermPeriodRow(TypedDict):
    """`posts` and `share` are None in a gap in the data."""

    term: str
    period: str
    posts: int | None
    share: float | None


class ComparisonRow(TypedDict):
    """`z_score` is positive if the tag is more frequent under the first filter. `side` is a `ComparisonSide`."""

    tag: str
    share_a: float
    share_b: float
    z_score: float
    posts_a: int
    posts_b: int
    side: str | None


class StoryRow(TypedDict):
    """`words` are its words and tags, the strongest first. `links` are the URLs of its best links.

    `annual_change` is None unless the row is a long-term change, which only the rising and faded lists have.
    """

    name: str
    kind: str
    start: str
    end: str
    posts: int
    users: int
    usual: float
    chance: float
    state: str
    first_user: str
    words: list[str]
    links: list[str]
    annual_change: float | None


class FoundRow(TypedDict):
    """A tag, a URL or a user that a search found."""

    kind: str
    name: str
    title: str
    posts: int
    match: str
    approximate: NotRequired[bool]


class SourceRow(TypedDict):
    id: int
    name: str
    format: str
    rows: int
    loaded: str
    # None for a dump of several users.
    user: str | None
    # "current", or "earlier" for a revision that a later one has superseded.
    state: str


CHANGES_CLEANUP_TASK = "changed links"
PRUNING_CLEANUP_TASK = "tags to prune"
NEW_UNTAGGED_CLEANUP_TASK = "new, untagged"


class ChoreRow(TypedDict):
    """`filter` finds those links. It is empty for the tasks about tags and for the latest export's changes."""

    chore: str
    count: int
    filter: str


class DecisionRow(TypedDict):
    number: int
    decision: str


class FigureRow(TypedDict):
    name: str
    title: str
    number: str
    paper: str


class KeywordRow(TypedDict):
    keyword: str
    tf: float
    tfidf: float


class ReviewRow(TypedDict):
    topic: list[str]
    url: str
    title: str
    rating: int | None


class RatingRow(TypedDict):
    tags: list[str]
    rated: int
    average: float


class RemoteRow(TypedDict):
    name: str
    kind: str
    url: str
    ca_file: str
    allows_http: bool
