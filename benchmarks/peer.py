"""The baseline script: pandas, a cached Porter stemmer, pyfim and the paper's prefix tree.

python -m benchmarks.peer dump.csv 30
"""

import json
import sys
import time
from collections import Counter
from functools import cache

import fim
import numpy as np
import pandas as pd
from nltk.stem import PorterStemmer


def load_posts(path: str) -> pd.DataFrame:
    stem = cache(PorterStemmer().stem)
    posts = pd.read_csv(path, usecols=["user", "url", "tags", "time"], parse_dates=["time"], keep_default_na=False)
    posts["url"] = posts["url"].str.replace(r"^https?://(www\.)?|/$|\?utm_source=\w+$", "", regex=True)
    is_repeated = posts.duplicated(["user", "url"], keep=False)
    merged = (
        posts[is_repeated].groupby(["user", "url"], as_index=False).agg(tags=("tags", " ".join), time=("time", "min"))
    )
    posts = pd.concat([posts[~is_repeated], merged], ignore_index=True)
    posts["tags"] = [list({stem(tag) for tag in tags.lower().split()}) for tags in posts["tags"]]
    posts["user"], posts["url"] = pd.factorize(posts["user"])[0], pd.factorize(posts["url"])[0]
    return posts


def count_clusters(posts: pd.DataFrame, topics: list) -> list[tuple[int, int]]:
    """ISID 5.3: walk each post down a prefix tree of the topics, most frequent tag first."""
    counts = Counter(tag for tags in posts["tags"] for tag in tags)
    rank = {tag: index for index, (tag, _) in enumerate(counts.most_common())}
    root: dict = {}
    clusters = []
    for tags, _ in topics:
        children = root
        for tag in sorted(rank[tag] for tag in tags):
            node = children.setdefault(tag, [{}, None])
            children = node[0]
        node[1] = (set(), set())
        clusters.append(node[1])

    def visit_node(children: dict, tags: list[int], start: int, user: int, url: int) -> None:
        for index in range(start, len(tags)):
            if node := children.get(tags[index]):
                if node[1]:
                    node[1][0].add(user)
                    node[1][1].add(url)
                if node[0]:
                    visit_node(node[0], tags, index + 1, user, url)

    for user, url, tags in zip(posts["user"].tolist(), posts["url"].tolist(), posts["tags"], strict=True):
        visit_node(root, sorted(rank[tag] for tag in tags), 0, user, url)
    return [(len(users), len(urls)) for users, urls in clusters]


def compute_trends(posts: pd.DataFrame, epsilon: float = 1.0) -> dict[str, list[str]]:
    first_uses = posts[["user", "tags", "time"]].explode("tags").groupby(["tags", "user"])["time"].min().reset_index()
    counts = first_uses.groupby(["tags", first_uses["time"].dt.to_period("M")]).size().unstack(fill_value=0)
    seen_tag_counts = (counts.cumsum(axis=1) > 0).sum()
    top_tags = {}
    for previous, current in zip(counts.columns, counts.columns[1:], strict=False):
        f0, f1, prior = counts[previous], counts[current], epsilon * seen_tag_counts[current]
        p0, total = (f0 + epsilon) / (f0.sum() + prior), f1.sum() + prior
        variance = total * p0 * (1 - p0)
        score = (f1 + epsilon - total * p0) ** 2 / (2 * variance) + np.log(2 * np.pi * variance) / 2
        top_tags[str(current)] = list(score[(f1 >= 1) & ((f1 + epsilon) / total > p0)].nlargest(10).index)
    return top_tags


def main(path: str, support: int) -> None:
    timestamps = [time.perf_counter()]
    posts = load_posts(path)
    timestamps.append(time.perf_counter())
    topics = fim.fpgrowth([*posts["tags"], []], target="c", supp=-support)
    timestamps.append(time.perf_counter())
    sizes = count_clusters(posts, topics)
    timestamps.append(time.perf_counter())
    months = compute_trends(posts)
    timestamps.append(time.perf_counter())
    steps = dict(zip(["load", "mine", "cluster", "trends"], np.diff(timestamps).round(3).tolist(), strict=True))
    users, urls = np.sum(sizes, axis=0).tolist()
    print(json.dumps({"steps": steps, "topics": len(topics), "users": users, "urls": urls, "months": len(months)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
