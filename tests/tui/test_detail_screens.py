"""Find, the screens of one tag, topic, URL, user or site, and Help."""

from driver import Driver

from isid_tui.runtime.files import SAMPLE_PATH
from isid_tui.tui.input.actions import ACTIONS


def assert_shows(driver, tables):
    text = driver.wait_until_idle()
    for title, table in tables.items():
        assert table
        assert f"{title} {len(table):,}" in text
        assert list(driver.get_table_view(title).table) == list(table)


def get_latest_posts(cluster):
    return cluster.posts().sort("time", descending=True)


def test_search_lists_tags_urls_and_users_incrementally(demo, sample):
    demo.press("f 'ada'")
    assert_shows(demo, {"Users": sample.search("ada", "users")})
    demo.press("ctrl+u 'heron' enter")
    assert_shows(demo, {"Tags": sample.search("heron", "tags"), "URLs": sample.search("heron", "urls")})
    assert demo.row["tag"] == "heron"


def test_tag_screen_matches_the_api(demo, sample):
    text, cluster = demo.press("3 enter"), sample.cluster("python")
    assert "{posts:,} posts · {users:,} users · {urls:,} URLs".format(**cluster.stats()) in text
    assert f"coherence {sample.insights.coherence('python'):.2f}" in text
    tables = {"URLs": cluster.urls(), "Users": cluster.users(), "Tree": sample.tag_tree.list_neighbors("python")}
    assert_shows(demo, tables | {"Topics": sample.topics("python")})
    demo.press("l tab l tab l tab l")
    tables = {"Related": cluster.related(), "Earliest": cluster.list_earliest_users(), "Tags": cluster.tags()}
    assert_shows(demo, tables | {"Misfits": sample.insights.misfits("python")})
    demo.press("l")
    assert_shows(demo, {"Sites": cluster.sites()})


def test_topic_screen_matches_the_api(demo, sample):
    demo.press("j j j enter")
    cluster = sample.cluster("python", "programming")
    assert_shows(demo, {"URLs": cluster.urls(), "Users": cluster.users(), "Narrower": cluster.narrower()})
    demo.press("tab tab l")
    assert_shows(demo, {"Broader": cluster.broader()})


def test_url_screen_matches_the_api(demo, sample):
    url = sample.urls("web")[0]["url"]
    assert url in demo.press("tab enter")
    tables = {
        "Users in web": get_latest_posts(sample.cluster("web", url=url)),
        "Tags": sample.cluster(url=url).tags(),
        "Topics": sample.topics(url=url),
    }
    assert_shows(demo, tables)
    demo.press("tab l")
    assert_shows(demo, {"Keywords": sample.insights.keywords(url)})


def test_user_screen_matches_the_api(demo, sample):
    user = sample.users("web")[0]["user"]
    demo.press("tab tab enter")
    tables = {
        "URLs in web": get_latest_posts(sample.cluster("web", user=user)),
        "Specialities": sample.list_specialities(user),
        "Recommended": sample.recommend_links(user),
        "Similar people": sample.similar_users(user),
    }
    assert_shows(demo, tables)
    assert sample.find_communities(user)[0]["name"] in demo.unwrapped_text
    for title in "Specialities", "Recommended", "Similar people":
        demo.press("tab")
        assert f"Why: {tables[title][0]['reason']}" in demo.unwrapped_text
    assert "Saved: add later to" in demo.press("shift+tab # 'later' enter")
    demo.press("u l shift+tab l")
    assert_shows(demo, {"Tags": sample.cluster(user=user).tags(), "Communities": sample.find_communities(user)})
    demo.press("tab l")
    assert_shows(demo, {"Topics": sample.topics(user=user)})


def test_site_screen_matches_the_api(demo, sample):
    site = sample.cluster("web").sites()[0]["site"]
    assert f"{site} in web" in demo.press("tab tab h enter")
    cluster = sample.cluster("web", site=site)
    tables = {"URLs": cluster.urls(), "Users": cluster.users(), "Tags": cluster.tags()}
    assert_shows(demo, tables | {"Topics": sample.topics(site=site)})


def test_a_row_is_shown_in_full(demo, sample):
    text, link = demo.press("tab i"), sample.urls("web")[0]
    assert link["url"] in text
    assert link["title"] in text


def test_help_names_every_action():
    demo = Driver(SAMPLE_PATH, size=(100, 240))
    before = demo.press("g")
    demo.press("?")
    text = demo.unwrapped_text
    for action in ACTIONS.values():
        assert " ".join([*action.key_names, action.help]) in text
    assert demo.press("?") == before


def test_help_scrolls(demo):
    top = demo.press("?")
    assert "Words" in top
    assert "Words" not in demo.press("G")
    assert demo.press("g") == top
