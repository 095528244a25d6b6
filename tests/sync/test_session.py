"""Where the token goes, and the error for each kind of failure."""

import logging
import ssl
import threading
import traceback
from contextlib import contextmanager

import pytest
import trustme
from fakes import FakeLinkding
from fakes.server import DISCONNECT, TOKEN, FakeResponse

from isid_tui.model.errors import Cancelled
from isid_tui.runtime.progress import Task
from isid_tui.sync import connection, session
from isid_tui.sync.clients.registry import create_client
from isid_tui.sync.errors import RejectedWrite, RemoteError, TransientRemoteError

URL = "https://example.org/"
LOGIN_PAGE = b"\n<!DOCTYPE html><title>Sign in</title>"
# Each response, the class of its error, and a pattern for the message.
FAILURES = [
    (FakeResponse(200, LOGIN_PAGE), RemoteError, "HTML page, such as a login page.*exempt"),
    (FakeResponse(403, LOGIN_PAGE), RemoteError, "HTTP 403 .an HTML page.*exempt"),
    (FakeResponse(404, LOGIN_PAGE), RemoteError, "HTTP 404.*base URL"),
    (FakeResponse(404, {"detail": "No route"}), RemoteError, "HTTP 404.*base URL"),
    (FakeResponse(200, b'{"id": 1, "ur'), RemoteError, "malformed reply.*base URL"),
    (FakeResponse(200, b""), RemoteError, "malformed reply"),
    (FakeResponse(200, b'"\xff"'), RemoteError, "malformed reply"),
    (FakeResponse(200, [1]), RemoteError, "malformed reply"),
    (FakeResponse(302, b"", {"Location": "/login?next=x"}), RemoteError, r"redirects to http://\S+/login, .*exempt"),
    (FakeResponse(200, b"{", {"Content-Length": "9", "Connection": "close"}), TransientRemoteError, "incomplete"),
    (FakeResponse(200, b"{}", {"Content-Encoding": "gzip"}), TransientRemoteError, "incomplete"),
    (FakeResponse(502, LOGIN_PAGE), TransientRemoteError, "HTTP 502.*Try again"),
    (DISCONNECT, TransientRemoteError, "incomplete"),
]


@contextmanager
def expect_error(pattern, error_class=RemoteError, token=TOKEN):
    with pytest.raises(error_class, match=f"^Remote home: .*{pattern}") as caught:
        yield caught
    assert type(caught.value) is error_class
    assert token not in "".join(traceback.format_exception(caught.value))


def check_remote(remote):
    with create_client(remote) as client:
        return client.check_connection()


@pytest.fixture
def client(fake_linkding):
    with create_client(fake_linkding.create_remote()) as client:
        yield client


def test_each_bad_response_gets_its_error(fake_server):
    link_id = fake_server.add_link(URL).id
    with create_client(fake_server.create_remote()) as client:
        link = client.get_link(link_id)
        calls = [client.check_connection, client.list_links, lambda: client.get_link(link_id)]
        for response, error_class, pattern in FAILURES:
            fake_server.before_request = lambda request, response=response: response
            for call in [*calls, lambda: client.update_link(link, ["new"], False)]:
                with expect_error(pattern, error_class):
                    call()


def test_a_missing_or_mistyped_field_is_malformed(fake_server):
    link_id = fake_server.add_link(URL, ["a"]).id
    tag_field = "tag_names" if fake_server.KIND == "linkding" else "tags"
    with create_client(fake_server.create_remote()) as client:
        for edit in (lambda body: body.pop(tag_field), lambda body: body.update({tag_field: "a"})):
            fake_server.after_request = lambda request, response, edit=edit: edit(response.body)
            with expect_error(f"malformed reply.*{tag_field}"):
                client.get_link(link_id)


def test_a_redirect_is_not_followed_and_names_the_new_base_url(fake_linkding, client):
    with FakeLinkding(path_prefix="/moved") as target:
        fake_linkding.before_request = lambda request: FakeResponse(308, b"", {"Location": target.url + request.path})
        with expect_error(f"add the remote with the URL {target.url}$"):
            client.check_connection()
        assert target.requests == []


def test_an_echoed_token_is_redacted_and_the_text_is_bounded(fake_server, caplog):
    def echo_credentials(request):
        return FakeResponse(400, f"\x1b[2J{request.headers['Authorization']}\n{TOKEN.upper()} {TOKEN * 500}".encode())

    caplog.set_level(logging.DEBUG)
    fake_server.before_request = echo_credentials
    with expect_error(r"\[token\] \[token\] ") as caught:
        check_remote(fake_server.create_remote())
    message = str(caught.value)
    assert message.isprintable()
    assert len(message) < 400
    assert fake_server.requests[0].headers["Authorization"].split()[1] not in message + caplog.text


@pytest.mark.parametrize("token", ["secret\nvalue", "secret-é", "secret value"])
def test_a_token_that_is_no_header_value_is_refused_unquoted(fake_linkding, token):
    with expect_error("the token is empty, or contains", token="secret"):
        check_remote(fake_linkding.create_remote(token=token))
    assert fake_linkding.requests == []


def test_neither_a_proxy_nor_netrc_is_used_for_plain_http(fake_linkding, fake_karakeep, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login curator password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, fake_karakeep.url)
    monkeypatch.setenv("no_proxy", "")
    assert check_remote(fake_linkding.create_remote()) == "1.46.2"
    assert fake_karakeep.requests == []


def test_the_url_is_checked_before_any_request(fake_linkding):
    with expect_error("unencrypted.*--allow-http"):
        create_client(fake_linkding.create_remote(url="http://links.invalid"))
    create_client(fake_linkding.create_remote(url="http://links.invalid", allows_http=True)).close()
    for url in (f"https://user:{TOKEN}@links.invalid", "ftp://links.invalid", "https://a..invalid", "https://a:99999"):
        with expect_error("the URL is invalid"):
            create_client(fake_linkding.create_remote(url=url))


def test_tls_needs_a_trusted_certificate(tmp_path, fake_linkding):
    authority = trustme.CA()
    ca_file = str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(ca_file)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with FakeLinkding(ssl_context=context) as server:
        with expect_error("is not trusted.*--ca-file"):
            check_remote(server.create_remote())
        with expect_error("is not trusted.*mismatch"):
            check_remote(server.create_remote(url=server.url.replace("127.0.0.1", "localhost"), ca_file=ca_file))
        with expect_error("absent.pem is not a readable PEM"):
            check_remote(server.create_remote(ca_file="absent.pem"))
        assert server.requests == []
        assert check_remote(server.create_remote(ca_file=ca_file)) == "1.46.2"


def test_an_unreachable_server_is_named(fake_linkding, client):
    fake_linkding.close()
    with expect_error(f"cannot connect to {fake_linkding.url}", TransientRemoteError):
        client.check_connection()


def test_an_unsupported_version_is_refused(fake_linkding, fake_karakeep):
    for server, version in [(fake_linkding, None), (fake_linkding, "1.9.0"), (fake_karakeep, None)]:
        server.version = version
        with expect_error(f"older than {server.KIND} .*Upgrade"):
            check_remote(server.create_remote())
    fake_karakeep.version = "nightly"
    assert check_remote(fake_karakeep.create_remote()) == "nightly"


def test_a_read_is_retried_after_the_requested_delay(fake_linkding, client, monkeypatch):
    delays = []
    monkeypatch.setattr(session, "_sleep_cancellably", delays.append)
    responses = [FakeResponse(429, b"", {"Retry-After": "7"}), DISCONNECT, None]
    fake_linkding.before_request = lambda request: responses.pop(0)
    assert client.check_connection() == "1.46.2"
    assert delays == [7, 0]


def test_a_write_or_a_read_with_a_long_delay_is_not_retried(fake_linkding, client):
    link = client.get_link(fake_linkding.add_link(URL).id)
    for call, delay in [(client.check_connection, 3600), (lambda: client.update_link(link, ["new"], False), 0)]:
        fake_linkding.requests.clear()
        fake_linkding.before_request = lambda request, delay=delay: FakeResponse(503, b"", {"Retry-After": str(delay)})
        with expect_error("HTTP 503", TransientRemoteError) as caught:
            call()
        assert (caught.value.retry_after, len(fake_linkding.requests)) == (delay, 1)


def test_a_silent_server_times_out(fake_linkding, monkeypatch):
    monkeypatch.setattr(connection, "READ_TIMEOUT_SECONDS", 0.02)
    release = threading.Event()
    fake_linkding.before_request = lambda request: release.wait()
    with expect_error("timed out", TransientRemoteError):
        check_remote(fake_linkding.create_remote())
    release.set()


@pytest.mark.parametrize("is_response_pending", [True, False])
def test_a_read_is_cancellable_while_it_waits(fake_linkding, client, is_response_pending):
    task = Task()
    release = threading.Event()

    def cancel_task(request):
        task.cancel()
        return release.wait() if is_response_pending else FakeResponse(429, b"", {"Retry-After": "60"})

    fake_linkding.before_request = cancel_task
    with task, pytest.raises(Cancelled):
        client.check_connection()
    release.set()
    assert len(fake_linkding.requests) == 1


def test_an_invalid_value_rejects_only_that_write(fake_linkding, client):
    link = client.get_link(fake_linkding.add_link(URL).id)
    with expect_error("may not be blank", RejectedWrite):
        client.update_link(link, ["a\0b"], False)
