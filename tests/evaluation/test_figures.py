"""Compares each figure with a reference implementation of its definition."""

import math
import random
from collections import Counter
from itertools import combinations, product
from statistics import mean

import pytest
import reference
from nltk.stem import PorterStemmer
from reference import make_row, open_collection

import isid_tui
from isid_tui.evaluation import tag_figures

WORDS = [
    "cat",
    "cats",
    "dog",
    "running",
    "runs",
    "tree",
    "trees",
    "river",
    "stone",
    "cloud",
    "the",
    "and",
    "b2",
    "lamp",
    "door",
    "window",
    "piano",
    "violin",
]


TAG_WORDS = dict(zip(reference.TAGS, ["cats", "dog", "run", "tree", "river", "zebra", "lamp", "piano"], strict=True))


SUPPORT = 4


class ReferenceCase:
    def __init__(self, seed):
        rng, rows = random.Random(seed), reference.generate_random_rows(seed, 120)
        texts = {item["url"]: rng.choices(WORDS, k=rng.randint(0, 25)) for item in rows}
        rows = [
            item
            | {"tags": [TAG_WORDS[tag.lower()] for tag in item["tags"]], "text": " ".join(texts[item["url"]]).title()}
            for item in rows
        ]
        self.posts, self.insights = reference.build_posts(rows), open_collection(rows, support=SUPPORT).insights
        self.stem = PorterStemmer().stem
        term_counts = {
            url: Counter(self.stem(word) for word in words if word not in ("the", "and"))
            for url, words in texts.items()
        }
        self.documents = {url: counts for url, counts in term_counts.items() if counts}
        self.document_frequency = Counter(term for counts in self.documents.values() for term in counts)
        self.tag_counts = Counter(tag for post in self.posts for tag in post.tags)
        self.topics = reference.mine_topics(self.posts, SUPPORT)

    def build_vector(self, url, idf=True, allowed=lambda term: True):
        weights = {
            t: n * (math.log(len(self.documents) / self.document_frequency[t]) if idf else 1)
            for t, n in self.documents.get(url, {}).items()
            if allowed(t)
        }
        return {term: weight / math.hypot(*weights.values()) for term, weight in weights.items() if weight}

    def get_points(self, name, series=0):
        result = self.insights.figure(name).plot.series[series]
        return dict(zip(result.x, result.y, strict=True))


def compute_cosine(one, other):
    return sum(weight * other.get(term, 0) for term, weight in one.items())


@pytest.fixture(params=[3, 5, 11])
def case(request):
    return ReferenceCase(request.param)


def test_distributions_match_reference(case):
    multi_tag_topics = [topic_posts for tags, topic_posts in case.topics.items() if len(tags) > 1]
    sizes = {
        "url_saves": Counter(post.url for post in case.posts).values(),
        "user_saves": Counter(post.user for post in case.posts).values(),
        "tag_uses": case.tag_counts.values(),
        "cluster_sizes": [len({post.url for post in topic_posts}) for topic_posts in case.topics.values()],
        "topic_tags": [len(tags) for tags in case.topics if len(tags) > 1],
        "topic_users": [len({post.user for post in topic_posts}) for topic_posts in multi_tag_topics],
        "topic_urls": [len({post.url for post in topic_posts}) for topic_posts in multi_tag_topics],
    }
    for name, values in sizes.items():
        assert case.get_points(name) == Counter(values), name
    plot = case.insights.figure("posts_over_time").plot
    assert Counter({month: posts for month, posts in plot.list_points(plot.series[0]) if posts}) == Counter(
        p.time[:7] for p in case.posts if p.time
    )


def test_convergence_matches_reference(case):
    saves = Counter(post.url for post in case.posts)
    url_tags = {url: Counter(tag for post in case.posts if post.url == url for tag in post.tags) for url in saves}
    for min_count in (1, 2, 3):
        expected = {
            n: mean(sum(c >= min_count for c in url_tags[url].values()) for url in saves if saves[url] == n)
            for n in saves.values()
        }
        assert case.get_points("convergence", min_count - 1) == pytest.approx(expected)


def test_user_coverage_matches_reference(monkeypatch):
    monkeypatch.setattr(tag_figures, "TOP_TAG_COUNTS", tag_figures.TOP_TAG_COUNTS | {"top5": 2})
    rows = reference.generate_random_rows(5, 90)
    posts, result = (
        reference.build_posts(rows),
        open_collection(rows, support=20).insights.evaluate("user_coverage")["user_coverage"],
    )
    covered = set().union(*reference.mine_topics(posts, 20))
    users = filter(
        None, (Counter(tag for p in posts if p.user == user for tag in p.tags) for user in {p.user for p in posts})
    )
    ranked = [sorted(tags, key=lambda tag, tags=tags: (-tags[tag], tag not in covered)) for tags in users]
    for name, top in (("top5", 2), ("all", None)):
        shares = [mean(tag in covered for tag in tags[:top]) for tags in ranked]
        assert result[name] == pytest.approx(
            {"mean": mean(shares), "fully_covered": mean(share == 1 for share in shares)}
        )
    assert 0 < result["all"]["mean"] < 1


def test_keyword_weights_match_reference(case):
    for url in case.documents:
        result = list(case.insights.keywords(url))
        assert {case.stem(item["keyword"]): item["tf"] for item in result} == pytest.approx(
            case.build_vector(url, idf=False)
        )
        assert {case.stem(item["keyword"]): item["tfidf"] for item in result if item["tfidf"]} == pytest.approx(
            case.build_vector(url)
        )


def test_keyword_coverage_and_tag_match_equal_reference(case):
    stems, result = set(map(case.stem, case.tag_counts)), case.insights.evaluate()
    for name, idf in (("keyword_coverage_tf", False), ("keyword_coverage_tfidf", True)):
        vectors = list(
            filter(
                None,
                (
                    case.build_vector(url, idf, lambda t, idf=idf: not idf or case.document_frequency[t] >= SUPPORT)
                    for url in case.documents
                ),
            )
        )
        assert result[name]["top20"]["mean"] == pytest.approx(
            mean(mean(term in stems for term in vector) for vector in vectors)
        )
        # Ties at rank 10 may be broken in either order.
        low, high = (
            mean(
                mean(t in stems for t in sorted(v, key=lambda t, v=v: (-round(v[t], 9), sign * (t in stems)))[:10])
                for v in vectors
            )
            for sign in (1, -1)
        )
        assert low - 1e-9 <= result[name]["top10"]["mean"] <= high + 1e-9
    tags = {url: {tag for post in case.posts if post.url == url for tag in post.tags} for url in case.documents}
    ratios = [
        sum(case.tag_counts[t] for t in url_tags if case.stem(t) in case.documents[url])
        / sum(case.tag_counts[t] for t in url_tags)
        for url, url_tags in tags.items()
        if url_tags
    ]
    assert result["tag_match"]["mean"] == pytest.approx(mean(ratios))


@pytest.mark.parametrize("name", ["similarity", "tag_similarity"])
def test_similarity_equals_the_mean_over_every_pair(case, name):
    stems, result = set(map(case.stem, case.tag_counts)), case.insights.evaluate()
    pages = {
        url: case.build_vector(url, allowed=lambda t: name == "similarity" or t in stems) for url in case.documents
    }
    urls = {tags: {p.url for p in posts if pages.get(p.url)} for tags, posts in case.topics.items()}
    urls = {tags: item for tags, item in urls.items() if len(item) > 1 and len(tags) <= 6}

    def compute_mean_cosine(one, other):
        return mean(compute_cosine(pages[a], pages[b]) for a, b in product(urls[one], urls[other]) if a != b)

    assert result[name]["topics"] == len(urls)
    assert result[name]["intra"] == pytest.approx(mean(compute_mean_cosine(topic, topic) for topic in urls))
    pairs = [(len(a & b), compute_mean_cosine(a, b)) for a, b in combinations(urls, 2)]
    assert result[name]["inter"] == pytest.approx(mean(value for _, value in pairs))
    for shared in {shared for shared, _ in pairs}:
        assert result[f"{name}_by_shared_tags"][str(shared)] == pytest.approx(
            mean(value for n, value in pairs if n == shared)
        )


def test_coherence_and_fit_scores_match_reference(case):
    vectors = {
        post.url: case.build_vector(post.url)
        for post in reference.filter_by_tags(case.posts, ["cats"])
        if case.build_vector(post.url)
    }
    fits = {
        url: mean(compute_cosine(vector, vectors[other]) for other in vectors if other != url)
        for url, vector in vectors.items()
    }
    result = case.insights.misfits("cats")
    assert {item["url"]: item["fit"] for item in result} == pytest.approx(fits)
    assert result[0]["fit"] == pytest.approx(min(fits.values()))
    assert case.insights.coherence("cats") == pytest.approx(mean(fits.values()))


def test_suggestions_use_the_text_and_outperform_the_baseline(sample):
    result = sample.insights.evaluate("suggestions")["suggestions"]
    assert result["suggested"]["hit"] > 2 * result["commonest"]["hit"] > 0
    rows = [
        make_row(
            "me",
            f"http://{n}",
            *(("pets", None) if n % 2 else ("music", None)),
            title=f"{'cats' if n % 2 else 'violins'} {n}x",
        )
        for n in range(8)
    ]
    [suggestion] = open_collection([*rows, make_row("me", "http://new", [], title="My violin")]).insights.suggestions()
    assert (suggestion["url"], suggestion["suggested"][0]) == ("http://new", "music")


def test_holdout_evaluation_does_not_leak_held_out_tags():
    rows = [make_row("me", f"http://{n}", f"word{n}", title=f"word{n} common") for n in range(50)]
    assert open_collection(rows).insights.evaluate("suggestions")["suggestions"]["suggested"]["hit"] == 0


def test_figure_without_data_reports_missing_text():
    result = open_collection([make_row("me", "1", "b")]).insights.evaluate()
    assert result["similarity"]["intra"] is None
    assert "isid fetch" in result["tag_match"]["summary"]


def test_ratings_are_averaged_and_a_new_rating_replaces_the_previous_one(sample):
    first, second = sample.insights.review()[:2]
    for item, score in ((first, 1), (first, 5), (second, 4)):
        sample.curate.rate(item["topic"], item["url"], score)
    assert list(sample.insights.ratings()) == [{"tags": first["topic"], "rated": 2, "average": 4.5}]
    assert sample.insights.review()[:3].column("rating") == [5, 4, None]


def test_similarity_on_real_data_matches_recorded_values(real):
    result = isid_tui.open(real / "onstartups", support=30).insights.evaluate("similarity")["similarity"]
    assert (result["intra"], result["inter"]) == pytest.approx((0.069, 0.025), abs=0.006)
