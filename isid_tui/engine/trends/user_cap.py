"""Caps the number of one user's posts that the significance tests count for an item."""

import math
from dataclasses import dataclass

# With at least this many users, the cap is one post per user.
COMMUNITY_MIN_USERS = 20
# With fewer users, a collection belongs to one person or household, and there is no cap.
_MIN_USERS_FOR_CAP = 5
_MIN_SIGNIFICANT_COUNT = 3


@dataclass(frozen=True)
class PerUserCap:
    """`max_posts` is the number of posts counted per user and item, or None for no limit.

    An item's capped count is its number of posts after this cap.
    """

    max_posts: int | None

    @classmethod
    def from_user_count(cls, user_count: int) -> PerUserCap:
        return cls(None if user_count < _MIN_USERS_FOR_CAP else math.ceil(COMMUNITY_MIN_USERS / user_count))

    @property
    def min_significant_count(self) -> int:
        """The smallest capped count that can be significant. It exceeds `max_posts`, so one user cannot reach it."""
        return max(_MIN_SIGNIFICANT_COUNT, (self.max_posts or 0) + 1)

    @property
    def count_unit(self) -> str:
        return "user" if self.max_posts == 1 else "post"
