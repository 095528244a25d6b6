"""Themes, compared with the definition of a greedy cover."""

import pytest


def test_themes_are_a_greedy_cover(sample):
    themes = sample.themes()
    posts = [{(p["user"], p["url"]) for p in sample.cluster(tag).posts()} for tag in themes.column("tag")]
    covered = [len(set().union(*posts[: n + 1])) for n in range(len(posts))]
    assert themes.column("covers") == pytest.approx([n / sample.stats()["tagged"] for n in covered])
    gains = [after - before for before, after in zip([0, *covered], covered, strict=False)]
    assert gains == sorted(gains, reverse=True)
    assert all(4 * gain >= len(theme_posts) for gain, theme_posts in zip(gains, posts, strict=True))
    assert themes[-1]["covers"] > 0.9
