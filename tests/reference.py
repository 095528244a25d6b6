"""A naive reference implementation of the method that shares no code with the engine, and random input for it."""

import json
import math
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path

import isid_tui

TAGS = list("bcdefghk")


def generate_random_rows(seed, size=None):
    """Repeated posts, late tags, undated and untagged rows, and tags that nearly always go together."""
    rng = random.Random(seed)
    user_count, url_count, tags = rng.randint(1, 25), rng.randint(3, 40), TAGS[: rng.randint(2, 8)]
    constant_tags = rng.sample(tags, rng.choice([0, 0, 1, 2]))
    rows = []
    for _ in range(size or rng.randint(5, 260)):
        selected = [tag for index, tag in enumerate(tags) if rng.random() < 0.7 / (1 + index / 2)] + constant_tags
        selected += ["c"] if "e" in selected else []
        time = datetime(2020, 11, 1) + timedelta(minutes=rng.randrange(150 * 24 * 60))
        rows.append(
            make_row(
                f"u{rng.randrange(user_count)}",
                f"http://s{(n := rng.randrange(url_count)) % 3}.example/{n}",
                [rng.choice([tag, tag.upper()]) for tag in selected],
                None if rng.random() < 0.08 else time.isoformat(),
            )
        )
    return rows


def make_row(user, url, tags, time=None, **rest):
    return {"user": user, "url": url, "tags": tags.split() if isinstance(tags, str) else tags, "time": time, **rest}


def write_jsonl(rows, name="posts.jsonl"):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in rows))
    return Path(name).absolute()


def open_collection(rows, **settings):
    return isid_tui.open(write_jsonl(rows), **settings)


@dataclass
class Post:
    user: str
    url: str
    time: str | None = None
    tags: dict = field(default_factory=dict)

    def get_entry_time(self, tags):
        """The time when the post got the last of `tags`, or None if any of them is undated."""
        times = [self.tags[tag] for tag in tags] if tags else [self.time]
        return None if None in times else max(times)


def find_earliest(*times):
    return min(filter(None, times), default=None)


def build_posts(rows):
    posts = {}
    for record in rows:
        post = posts.setdefault((record["user"], record["url"]), Post(record["user"], record["url"]))
        post.time = find_earliest(post.time, record["time"])
        for tag in map(str.lower, record["tags"]):
            post.tags[tag] = find_earliest(post.tags.get(tag), record["time"])
    return list(posts.values())


def filter_by_tags(posts, tags):
    return [post for post in posts if set(tags) <= post.tags.keys()]


def mine_topics(posts, support):
    tags = sorted({tag for post in posts for tag in post.tags})
    posts_by_itemset = {
        frozenset(itemset): filter_by_tags(posts, itemset)
        for size in range(len(tags))
        for itemset in combinations(tags, size + 1)
    }
    return {
        itemset: matching_posts
        for itemset, matching_posts in posts_by_itemset.items()
        if len(matching_posts) >= support
        and all(len(posts_by_itemset[itemset | {tag}]) < len(matching_posts) for tag in tags if tag not in itemset)
    }


def make_tag_set(tags):
    return frozenset(map(str.lower, [tags] if isinstance(tags, str) else tags))


def get_period(time, by):
    day = datetime.fromisoformat(time)
    year, week, _ = day.isocalendar()
    names = {
        "day": time[:10],
        "week": f"{year}-W{week:02}",
        "month": time[:7],
        "quarter": f"{day.year}-Q{(day.month + 2) // 3}",
    }
    return names.get(by, time[:4])


def count_by_period(occurrences, count, by):
    """`occurrences` maps each item to its list of (post, time)."""
    counts = {}
    for item, item_occurrences in occurrences.items():
        first_times = {}
        for post, time in item_occurrences:
            counted_key = {"users": post.user, "urls": post.url, "bookmarks": id(post)}[count]
            first_times[counted_key] = find_earliest(first_times.get(counted_key), time)
        for time in filter(None, first_times.values()):
            counts.setdefault(get_period(time, by), Counter())[item] += 1
    return counts


def compute_trend_scores(counts, by, epsilon, measure, falling):
    calendar = sorted({get_period((datetime(2019, 1, 1) + timedelta(days)).isoformat(), by) for days in range(1200)})
    scores = {}
    for period, current in counts.items():
        if previous := counts.get(calendar[calendar.index(period) - 1]):
            totals = sum((counter for other, counter in counts.items() if other <= period), Counter())
            for item in previous if falling else current:
                score = compute_score(previous, current, item, totals, epsilon, measure, falling)
                if score is not None:
                    scores[period, item] = previous[item], current[item], score
    return scores


def compute_score(before, now, item, totals, epsilon, measure, falling):
    f0, f1, z = before[item], now[item], len(totals)
    if measure == "interestingness":
        return (f0 / (50 + totals[item]) if f1 < f0 else None) if falling else f1 / (50 + totals[item])
    if measure == "popularity-change":
        old, new = (now, before) if falling else (before, now)
        r0, r1 = (1 + sum(n > side[item] for n in side.values()) if side[item] else len(side) for side in (old, new))
        score = (r0 / len(old) - r1 / len(new)) * math.log10(len(new) / r1)
        return score if score > 0 else None
    p0, trials = (f0 + epsilon) / (before.total() + epsilon * z), now.total() + epsilon * z
    rise = (f1 + epsilon) / trials - p0
    if (-rise if falling else rise) < 1e-13:
        return None
    if measure == "binomial":
        k = f1 + epsilon
        log_coefficient = math.lgamma(trials + 1) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)
        return -(log_coefficient + k * math.log(p0) + (trials - k) * math.log(1 - p0))
    variance = trials * p0 * (1 - p0)
    return (f1 + epsilon - trials * p0) ** 2 / (2 * variance) + math.log(2 * math.pi * variance) / 2
