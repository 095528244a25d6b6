"""An error on one page never aborts the run."""

import encodings.aliases

import pytest
from synthetic_web import Reply, build_article, redirect

JAPANESE = "セイウチは氷の上で眠り、漁師たちは船からそれを見ています。"


def build_charset_reply(charset, **options):
    return Reply(headers={"Content-Type": f"text/html; charset={charset}"}, **options)


def test_no_charset_aborts_the_run(web):
    invalid_charsets = ["idna", "punycode", "undefined", "unicode_escape", '"', "\xe9", ""]
    charsets = sorted({*encodings.aliases.aliases.values(), *invalid_charsets})
    targets = [f"a.test/{n}" for n in range(len(charsets))]
    for target, charset in zip(targets, charsets, strict=True):
        web.serve(target, build_charset_reply(charset, body=build_article("A walrus \\ud800 +2AA- on the ice. ")))
    assert web.fetch(*targets, "a.test/last").total() == len(targets) + 1
    assert "a.test/last" in web.get_targets_with_status("ok")
    assert web.get_targets_with_status("ok") | web.get_targets_with_status("failed") == {*targets, "a.test/last"}


@pytest.mark.parametrize(
    ("charset", "encoding"), [("x-sjis", "shift_jis"), ("euc-jp", "euc_jp"), ("nonsense", "utf-8"), ("", "utf-8")]
)
def test_page_is_decoded_with_a_known_or_unknown_charset(web, charset, encoding):
    web.serve("a.test/page", build_charset_reply(charset, body=build_article(JAPANESE, encoding)))
    web.fetch("a.test/page")
    assert JAPANESE in web.read_texts()[0]


@pytest.mark.parametrize("step", ["trafilatura.extract", "py3langid.classify"])
def test_extraction_failure_is_retried_in_the_next_run(web, monkeypatch, step):
    def crash(*_, **__):
        raise RecursionError

    with monkeypatch.context() as patch:
        patch.setattr(step, crash)
        assert web.fetch("a.test/one", "a.test/two") == {"failed: its text cannot be read": 2}
    assert web.fetch("a.test/one", "a.test/two") == {"kept": 2}


def test_lone_surrogates_are_replaced_before_storage(web, monkeypatch):
    monkeypatch.setattr("trafilatura.extract", lambda *_, **__: "half \ud800 a pair")
    monkeypatch.setattr("py3langid.classify", lambda text: ("en", 1.0))
    assert web.fetch("a.test/page") == {"kept": 1}
    assert web.read_texts() == ["half ? a pair"]


@pytest.mark.parametrize(
    "reply",
    [
        redirect("http://[::x]/"),
        redirect("http://a.test:99999999/"),
        redirect("http://a.test:-1/"),
        redirect("http://a..test/"),
        redirect("http:"),
        redirect("javascript:void(0)"),
        redirect("/" + "x" * 70_000),
        Reply(302),
        Reply(999),
        Reply(200, {"Content-Encoding": "gzip"}),
        Reply(200, {"Content-Length": "many"}),
        Reply(200, {"Content-Length": "100000"}),
        Reply(200, {"Bad Name\x1b": "x"}),
    ],
)
def test_malformed_response_affects_only_its_page(web, reply):
    web.serve("a.test/odd", reply)
    outcomes = web.fetch("a.test/odd", "a.test/last")
    assert outcomes.total() == 2
    assert all(outcome.isprintable() for outcome in outcomes)
    assert web.get_targets_with_status("ok") == {"a.test/last"}
    assert web.get_targets_with_status("dead") == set()


@pytest.mark.parametrize("host", ["a..test", "x" * 70 + ".test", "999.1.1.1", "☃\u200d.test"])
def test_invalid_host_name_affects_only_its_page(web, host):
    assert web.fetch(f"{host}/page", "a.test/last").total() == 2
    assert web.get_targets_with_status("ok") == {"a.test/last"}


def test_unusual_valid_hosts_and_headers_are_fetched(web):
    web.serve("a.test/accents", Reply(headers={"Content-Type": "text/html; title=caf\xe9"}))
    assert web.fetch("xn--ls8h.test/page", "under_score.test/page", "a.test/accents") == {"kept": 3}
