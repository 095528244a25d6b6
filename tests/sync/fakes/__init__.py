"""In-process fakes of the bookmark servers, which speak HTTP on loopback."""

from fakes.karakeep import FakeKarakeep
from fakes.linkding import FakeLinkding
from fakes.shaarli import FakeShaarli

FAKE_CLASSES = {fake.KIND: fake for fake in (FakeLinkding, FakeKarakeep, FakeShaarli)}
