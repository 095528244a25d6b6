"""--from takes the read options."""

import json
from pathlib import Path

import reference


def test_from_applies_every_read_option(isid):
    Path("odd.csv").write_bytes("wo,was,date,folder\nhttp://a,мир/b c,03/04/2020,F\n".encode("cp1251"))
    options = "--column url=wo --column tags=was --tag-separator / --dates mdy --encoding cp1251 --no-folders --user me"
    [post] = json.loads(isid(f"posts --output json --from odd.csv {options}").out)
    assert (post["user"], post["tags"], post["time"][:10]) == ("me", ["мир", "b c"], "2020-03-04")
    assert json.loads(isid(f"users --output json --from odd.csv {options}").out)[0]["user"] == "me"


def test_user_option_filters_a_multi_user_input(isid):
    Path("team").mkdir()
    for name in ("ann", "bo"):
        Path(f"team/{name}.csv").write_text(f"url,tags\nhttp://{name},b\n")
    assert [post["url"] for post in json.loads(isid("posts --output json --from team --user bo").out)] == ["http://bo"]
    assert "no user cy" in isid("posts --from team --user cy").err


def test_read_options_without_from_are_a_usage_error(isid):
    isid("load", reference.write_jsonl([reference.make_row("me", "http://a", "b")]))
    assert "require --from" in isid("topics --dates dmy", status=2).err


def test_inferred_privacy_and_encoding_are_reported(isid):
    Path("mine.csv").write_text("url,tags,private\nhttp://a,b,yes\nhttp://b,b,no\n")
    assert "private" in isid("stats --from mine.csv").err
    Path("old.csv").write_bytes("url,tags,title\nhttp://a,b,Un café à Paris\n".encode("cp1252"))
    assert "1252" in isid("stats --from old.csv").err
    Path("plain.csv").write_text("url,tags\nhttp://a,b\n")
    assert isid("stats --from plain.csv").err == ""
