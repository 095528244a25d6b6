from isid_tui.output.terminal.cells import format_number

"""Insights, the lists that its figures lead to, and Review."""


def select_figure(demo, name):
    demo.press("4")
    return demo.press("g" + " j" * demo.table.column("name").index(name))


def test_insights_show_the_figure_and_the_paper_result(demo, sample):
    figures = sample.insights.list_applicable_figures()
    assert "The paper, figure 1" in demo.press("4 j")
    assert list(demo.table) == list(figures)
    assert "Figures" not in demo.press("enter")
    assert sample.insights.figure(figures[1]["name"]).sentence in demo.unwrapped_text
    assert "Figures" in demo.press("escape")


def test_suggestions_figure_opens_the_suggestions_screen(demo, sample):
    select_figure(demo, "suggestions")
    suggestions = sample.insights.suggestions()
    assert suggestions[0]["suggested"][0] in demo.press("enter")
    assert len(demo.table) == len(suggestions)
    assert list(demo.table[:20]) == list(suggestions[:20])


def test_similarity_figure_opens_the_coherence_screen(demo, sample):
    select_figure(demo, "similarity")
    text = demo.press("enter")
    assert demo.table.column("tags") == sample.topics(min_tags=2).column("tags")
    assert format_number("coherence", sample.insights.coherence(*demo.row["tags"])) in text.split("\n")[3]


def test_review_saves_each_rating_and_advances_the_cursor(demo, sample):
    first, second, third = sample.insights.review(0)[:3]
    assert f"How well does this page fit {' + '.join(first['topic'])}?" in demo.press("4 G enter")
    assert "4.5" in demo.press("5 4")
    assert [(row["url"], row["rating"]) for row in demo.table[:2]] == [(first["url"], 5), (second["url"], 4)]
    assert demo.row == third
    sample.refresh()
    assert list(demo.get_table_view("Averages").table) == list(sample.insights.ratings())
    demo.press("N")
    assert list(demo.table) == list(sample.insights.review(1))
    assert "over 4: 1 of 1" in demo.press("escape")
