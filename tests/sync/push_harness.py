"""A library that has pulled a fake server, and the injection of process kills."""

import contextlib
import copy
import itertools
import shutil
from pathlib import Path
from unittest import mock

import httpx

import isid_tui
from isid_tui.sync.journal import Journal


class ProcessKill(Exception):
    """Stands for SIGKILL: isid has no handler for it."""


def make_url(name):
    return f"https://example.org/{name}"


class PushedAccount:
    """Seeds `server` with `tags_by_name`, adds it as the remote "home", and pulls it."""

    def __init__(self, server, tags_by_name):
        self.server = server
        self.library_path = Path("library/library.duckdb").absolute()
        self.library_path.parent.mkdir()
        for name, tags in tags_by_name.items():
            server.add_link(make_url(name), tags.split(), notes=f"Notes on {name}")
        isid_tui.add_remote("home", server.url, server.KIND, server.token)
        self.journal_path = Journal(server.create_remote()).path
        self.pull()

    @property
    def curate(self):
        return self.collection.curate

    def pull(self):
        isid_tui.pull_remote(db=self.library_path)
        self.collection = isid_tui.open(self.library_path)

    def plan(self, **options):
        return self.collection.plan_push(**options)

    def push(self, **options):
        return self.collection.apply_push(self.plan(**options))

    def get_link(self, name):
        return self.server.find_link(make_url(name))

    def read_tags(self):
        links = self.server.links.values()
        return {link.url.removeprefix(make_url("")): " ".join(sorted(link.tags)) for link in links}

    def save_state(self):
        """Returns a function that restores the server, the library and the journal."""
        links = copy.deepcopy(self.server.links)
        contents = {path: path.read_bytes() for path in self.library_path.parent.iterdir()}
        if self.journal_path.exists():
            contents[self.journal_path] = self.journal_path.read_bytes()

        def restore_state():
            self.server.links = copy.deepcopy(links)
            shutil.rmtree(self.journal_path.parent, ignore_errors=True)
            for path, content in contents.items():
                if not path.exists() or path.read_bytes() != content:
                    path.parent.mkdir(exist_ok=True)
                    path.with_name("restored").write_bytes(content)
                    path.with_name("restored").replace(path)

        return restore_state

    def apply_until_kill(self, plan, kill_index):
        """Kills the push before request n if `kill_index` is 2n, and after it if 2n + 1. Returns whether it did."""
        indices = itertools.count()
        send_request = httpx.HTTPTransport.handle_request

        def handle_request(transport, request):
            if next(indices) == kill_index:
                raise ProcessKill
            response = send_request(transport, request)
            if next(indices) == kill_index:
                raise ProcessKill
            return response

        with mock.patch.object(httpx.HTTPTransport, "handle_request", handle_request), contextlib.suppress(ProcessKill):
            self.collection.apply_push(plan)
            return False
        return True


def list_statuses(plan):
    return {row["url"].removeprefix(make_url("")): row["status"] for row in plan}
