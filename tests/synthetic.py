"""Synthetic collections that several tests share."""

import random
from datetime import datetime, timedelta

import reference
from reference import make_row

START = datetime(2020, 1, 1)
HOSTILE_STRINGS = [
    "[/b]",
    "[pdf]",
    "\x1b[2J",
    "\x9b31m",
    "\u202eevil",
    "=cmd()",
    "'; DROP--",
    '"q"',
    "日本語🙂",
    "a\0b",
    "{0}%s",
    "👨‍👩‍👧",
    "x" * 300,
]
LIBRARIES = {
    "full": lambda: [record | {"title": "Some words about pages"} for record in reference.generate_random_rows(3, 250)],
    "empty": lambda: [{"url": "", "tags": []}],
    "undated": lambda: [record | {"time": None} for record in reference.generate_random_rows(3, 80)],
    "one user": lambda: [
        record | {"user": "me", "private": n % 2} for n, record in enumerate(reference.generate_random_rows(3, 80))
    ],
    "untagged": lambda: [record | {"tags": []} for record in reference.generate_random_rows(3, 30)],
    "hostile": lambda: [
        make_row(text, f"http://x/{text}{n}", [text, HOSTILE_STRINGS[n]], f"2020-0{n + 1}-01", title=text)
        for text in HOSTILE_STRINGS
        for n in range(3)
    ],
}


def generate_exponential_rows(tag_count):
    """Rows on which every nonempty proper subset of the `tag_count` tags is a topic."""
    return [
        make_row(f"u{n}", "http://x", [f"t{k}" for k in range(tag_count) if k != n % tag_count])
        for n in range(30 * tag_count)
    ]


def generate_stationary_rows(seed, posts=4000, users=300, days=730):
    """A growing community with stationary, long-tailed distributions of tags and words."""
    rng = random.Random(seed)

    def draw_names(prefix, size, max_count):
        weights = [1 / (rank + 2) for rank in range(size)]
        return [f"{prefix}{rank}q" for rank in rng.choices(range(size), weights, k=rng.randint(1, max_count))]

    return [
        make_row(
            draw_names("u", users, 1)[0],
            f"http://s{number % 50}.example/{number}",
            draw_names("t", 150, 3),
            (START + timedelta(days * rng.random() ** 0.8)).isoformat(timespec="seconds"),
            title=", ".join(draw_names("w", 900, 5)),
        )
        for number in range(posts)
    ]


def generate_burst_rows(title, first, days, posts, tags="t0q", user=None):
    """Posts by different users unless `user` is given, spread evenly over `days` from the date `first`.

    A {} in `title` is replaced by the post's number.
    """
    return [
        make_row(
            user or f"u{number + 20}q",
            f"http://news{number}.example/{first}/{title[:9]}",
            tags,
            (datetime.fromisoformat(first) + timedelta(days * number / posts, hours=9)).isoformat(timespec="seconds"),
            title=title.format(number),
        )
        for number in range(posts)
    ]
