"""Tags, Duplicates and Decisions."""


def list_decisions(collection):
    collection.refresh()
    return list(collection.curate.decisions())


def test_tags_screen_lists_tags_and_raw_tags(demo, sample):
    text, tags = demo.press("3"), sample.tags()
    assert f"Tags {len(tags):,}" in text
    assert list(demo.table) == list(tags)
    assert list(demo.get_table_view("Spellings").table) == list(sample.spellings(tags[0]["tag"]))
    assert "stemming: none" in demo.press(": 'stemming' enter 'none' enter")
    assert len(demo.table) == len(sample.using(stemming="none").tags()) > len(tags)


def test_merge_undo_and_redo_update_the_list(demo, sample):
    total = len(sample.cluster("js")) + len(sample.cluster("javascript"))
    assert "Saved: merge js into javascript" in demo.press("3 / '\"js\"' enter m 'javas' enter")
    assert (demo.row["tag"], demo.row["posts"]) == ("javascript", total)
    demo.press("u")
    assert demo.row["tag"] == "js"
    demo.press("R")
    assert (demo.row["tag"], demo.row["posts"]) == ("javascript", total)


def test_duplicates_show_both_tags_and_advance_after_each_decision(demo, sample):
    pairs = list(sample.curate.duplicates())
    assert f"Possible duplicates {len(pairs)}" in demo.press("D")
    assert list(demo.table) == pairs
    for side in ("tag", "into"):
        assert list(demo.get_table_view(pairs[0][side]).table) == list(sample.urls(pairs[0][side]))
    demo.press("y n Y")
    assert demo.row["tag"] == pairs[3]["tag"]
    assert len(list_decisions(sample)) == 3
    names = sample.tags().column("tag")
    assert [(pair["tag"] in names, pair["into"] in names) for pair in pairs[:3]] == [
        (False, True),
        (True, True),
        (True, False),
    ]


def test_accepting_a_narrower_tag_moves_it(demo):
    demo.press("D / 'bikepacking' enter")
    assert demo.row["relation"] == "narrower"
    assert "move bikepacking under packing" in demo.press("y")
    assert "bikepacking" not in demo.table.column("tag")


def test_a_topic_is_pinned_under_a_name(demo):
    assert "★ Mine: programming" in demo.press("j j P 'Mine' enter g")


def test_a_user_is_muted(demo, sample):
    first, second = sample.users("web")[:2].column("user")
    assert f"mute {first}" in demo.press("tab tab M")
    assert demo.row["user"] == second


def test_decisions_screen_undoes_the_selected_decision(demo, sample):
    text = demo.press("3 H H n 'coding' enter E")
    decisions = list_decisions(sample)
    assert list(demo.table) == decisions
    for words in ("hide python", "hide web", "coding"):
        assert words in text
    assert "Undone: hide web" in demo.press("j X")
    assert list(demo.table) == list_decisions(sample)
    assert len(demo.table) == 2
