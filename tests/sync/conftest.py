import pytest
from fakes import FAKE_CLASSES, FakeKarakeep, FakeLinkding, FakeShaarli

from isid_tui.sync import session


@pytest.fixture(autouse=True)
def immediate_read_retries(monkeypatch):
    monkeypatch.setattr(session, "RETRY_DELAYS_SECONDS", (0, 0))


@pytest.fixture(params=FAKE_CLASSES)
def fake_server(request):
    """The fake of each kind of server."""
    with FAKE_CLASSES[request.param]() as server:
        yield server


@pytest.fixture
def fake_linkding():
    with FakeLinkding() as server:
        yield server


@pytest.fixture
def fake_karakeep():
    with FakeKarakeep() as server:
        yield server


@pytest.fixture
def fake_shaarli():
    with FakeShaarli() as server:
        yield server
