"""The filter language."""

from reference import make_row, open_collection


def test_filter_terms_select_matching_topics():
    rows = [make_row(f"u{n}", f"http://www.a.example/{n}", ["classic rock", "guitar"]) for n in range(3)]
    rows += [make_row("mira", f"http://b.example/{n}", ["rock", "rocket", "日本語"][: n + 1]) for n in range(3)]
    topics = open_collection(rows, support=1).topics()

    def filter_topics(text):
        return {" + ".join(sorted(tags)) for tags in topics.filter(text).column("tags")}

    classic, rockets = {"classic rock + guitar"}, {"rock + rocket", "rock + rocket + 日本語"}
    assert filter_topics("ROC") == classic | rockets | {"rock"}
    assert (
        filter_topics('"rock"') == filter_topics("user:mira") == filter_topics("-site:a.example") == rockets | {"rock"}
    )
    assert (
        filter_topics("classic ro")
        == filter_topics("site:a.example")
        == filter_topics("rock -rock")
        == filter_topics("uita")
        == classic
    )
    assert filter_topics("rock + rocket ") == rockets
    assert filter_topics("本") == {"rock + rocket + 日本語"}
    assert filter_topics("user:nobody") == filter_topics("zzz") == set()
