"""Reddit's export of an account, recognised by its file names. Only its saved posts and comments are bookmarks."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePath

_SAVED_FILES = frozenset(["saved_posts.csv", "saved_comments.csv"])
_OTHER_FILES = frozenset(
    """post_votes.csv comment_votes.csv poll_votes.csv hidden_posts.csv ip_logs.csv chat_history.csv post_headers.csv
    comment_headers.csv message_headers.csv subscribed_subreddits.csv moderated_subreddits.csv""".split()
)
_GENERIC_FILES = frozenset(["posts.csv", "comments.csv", "messages.csv", "statistics.csv"])


def find_activity_files(names: Collection[PurePath]) -> dict[PurePath, list[PurePath]]:
    """For each export among the relative paths `names`: its tables other than the saved posts and comments."""
    tables = defaultdict(list)
    for name in names:
        if name.suffix == ".csv":
            tables[name.parent].append(name)
    return {
        directory: [path for path in paths if path.name not in _SAVED_FILES]
        for directory, paths in tables.items()
        if _is_export({path.name for path in paths})
    }


def _is_export(file_names: set[str]) -> bool:
    if file_names & _SAVED_FILES:
        return bool(file_names & (_OTHER_FILES | _GENERIC_FILES))
    return len(file_names & _OTHER_FILES) > 1


def is_activity_file(name: PurePath) -> bool:
    return name.name in _OTHER_FILES | _GENERIC_FILES
