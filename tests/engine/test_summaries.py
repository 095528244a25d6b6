"""User and tag statistics, compared with a reference implementation."""

import math

import pytest
import reference
from reference import open_collection


@pytest.mark.parametrize("seed", range(5))
def test_similar_users_and_tag_counts_match_reference(seed):
    rows = reference.generate_random_rows(seed + 100, 150)
    collection, all_posts = open_collection(rows), reference.build_posts(rows)
    tag_statistics = {
        record["tag"].lower(): (record["posts"], record["users"], record["urls"]) for record in collection.tags()
    }
    members = {tag: reference.filter_by_tags(all_posts, [tag]) for post in all_posts for tag in post.tags}
    assert tag_statistics == {
        tag: (len(tag_posts), len({p.user for p in tag_posts}), len({p.url for p in tag_posts}))
        for tag, tag_posts in members.items()
    }
    users = {post.user for post in all_posts}
    vectors = {
        user: [
            sum(p.user == user for p in tag_posts) * math.log(1 + len(users) / tag_statistics[tag][1])
            for tag, tag_posts in members.items()
        ]
        for user in users
    }
    query_user = next(post.user for post in all_posts if post.tags)
    dot_products = {
        user: sum(a * b for a, b in zip(vectors[query_user], vectors[user], strict=True))
        for user in users - {query_user}
    }
    tagged_counts = {user: sum(post.user == user for post in all_posts if post.tags) for user in users}
    shrinkage = {user: count / (count + 5) for user, count in tagged_counts.items()}
    similarities = {
        user: dot
        / math.hypot(*vectors[query_user])
        / math.hypot(*vectors[user])
        * shrinkage[query_user]
        * shrinkage[user]
        for user, dot in dot_products.items()
        if dot
    }
    assert {record["user"]: record["similarity"] for record in collection.similar_users(query_user)} == pytest.approx(
        similarities
    )
