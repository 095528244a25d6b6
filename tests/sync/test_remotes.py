import json
import stat

import pytest

import isid_tui
from isid_tui.api.sync import remotes
from isid_tui.cli import remotes as remote_commands
from isid_tui.sync.remote_store import get_store_path
from isid_tui.sync.remote_validation import normalize_url


@pytest.fixture
def no_client(monkeypatch):
    """Fails the test instead of sending a request."""
    monkeypatch.setattr(remotes, "create_client", lambda remote: pytest.fail("A client was created."))


def test_add_list_and_remove(fake_server, isid, monkeypatch):
    monkeypatch.setenv("ISID_TOKEN", fake_server.token + "\n")
    added = isid("remote add home", fake_server.url + "/", "--kind", fake_server.KIND)
    listed = isid("remote list --output json")
    expected = {"name": "home", "kind": fake_server.KIND, "url": fake_server.url, "ca_file": "", "allows_http": False}
    assert json.loads(listed.out) == [expected]
    assert fake_server.token not in f"{added}{listed}{remotes.get_remote(None)!r}"
    assert stat.S_IMODE(get_store_path().stat().st_mode) == 0o600
    isid("remote remove home")
    assert fake_server.token not in get_store_path().read_text()
    assert "isid remote add" in isid("pull", status=1).err


def test_wrong_token_stores_nothing_and_keeps_the_old_remote(fake_linkding):
    with pytest.raises(isid_tui.IsidError, match="home"):
        isid_tui.add_remote("home", fake_linkding.url, "linkding", "wrong")
    assert not get_store_path().exists()
    isid_tui.add_remote("home", fake_linkding.url, "linkding", fake_linkding.token)
    with pytest.raises(isid_tui.IsidError):
        isid_tui.add_remote("home", fake_linkding.url, "linkding", "wrong")
    assert remotes.get_remote("home").token == fake_linkding.token


def test_changed_url_never_receives_the_old_token(fake_linkding, fake_karakeep, isid, monkeypatch):
    isid_tui.add_remote("home", fake_linkding.url, "linkding", fake_linkding.token)
    monkeypatch.delenv("ISID_TOKEN", raising=False)
    assert "ISID_TOKEN" in isid("remote add home --kind karakeep", fake_karakeep.url, status=1).err
    assert fake_karakeep.requests == []
    fake_karakeep.token = "another-token"
    monkeypatch.setenv("ISID_TOKEN", "another-token")
    assert "Updated" in isid("remote add home --kind karakeep", fake_karakeep.url).err
    assert fake_linkding.token not in get_store_path().read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        "home https://ann:SECRET@links.example",
        "home https://links.example/?token=SECRET",
        "home https://links.example/#SECRET",
        "home https://links.example:SECRET",
        "home ann:SECRET@links.example",
        "https://ann:SECRET@links.example home",
        "home https://links.example SECRET",
    ],
)
def test_secret_in_an_argument_is_refused_and_not_repeated(arguments, no_client, isid, monkeypatch):
    monkeypatch.setenv("ISID_TOKEN", "token")
    output = isid(f"remote add --kind linkding {arguments}", status=2 if arguments.endswith(" SECRET") else 1)
    assert output.err
    assert "SECRET" not in str(output)


def test_plain_http_needs_consent_before_any_request(no_client, isid, monkeypatch):
    monkeypatch.setenv("ISID_TOKEN", "token")
    command = "remote add home http://links.example --kind linkding"
    assert "--allow-http" in isid(command, status=1).err
    monkeypatch.setattr(remote_commands, "_is_interactive", lambda: True)
    monkeypatch.setattr("click.confirm", lambda question, err: False)
    assert "--allow-http" in isid(command, status=1).err


def test_consent_is_stored(fake_linkding, isid, monkeypatch):
    create_client = remotes.create_client
    monkeypatch.setattr(remotes, "create_client", lambda remote: create_client(fake_linkding.create_remote()))
    monkeypatch.setenv("ISID_TOKEN", fake_linkding.token)
    isid("remote add home http://links.example --kind linkding --allow-http")
    assert remotes.get_remote("home").allows_http


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTPS://Links.Example:443/api/", "https://links.example"),
        ("https://example.org/Shaarli/api/v1", "https://example.org/Shaarli"),
        ("http://[::1]:8080//", "http://[::1]:8080"),
    ],
)
def test_normalize_url(url, expected):
    assert normalize_url(url) == expected


@pytest.mark.parametrize(
    "content",
    [
        b'{"token": "SECRET"',
        b"SECRET\xff",
        b'["SECRET"]',
        b'{"isid-remotes": 1, "remotes": [{"SECRET": 1}]}',
        b'{"isid-remotes": 1, "remotes": [{"name": "a", "url": "b", "kind": "SECRET", "token": "c"}]}',
        b'{"isid-remotes": 1, "remotes": [{"name": "a", "url": "b", "kind": "shaarli", "token": ["SECRET"]}]}',
    ],
)
def test_damaged_store_is_reported_without_its_content(content):
    get_store_path().parent.mkdir()
    get_store_path().write_bytes(content)
    with pytest.raises(isid_tui.IsidError, match="is damaged") as error:
        isid_tui.remove_remote("a")
    assert "SECRET" not in str(error.value)
    assert error.value.__context__ is None
    assert get_store_path().read_bytes() == content
