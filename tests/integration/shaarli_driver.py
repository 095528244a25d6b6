"""Runs a private copy of Debian's Shaarli. Each request is one run of php-cgi, except those to `serve_http`."""

import base64
import hashlib
import hmac
import json
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

import httpx
from external_tools import get_isolation_prefix, require_tool

INSTALLATION = Path("/usr/share/shaarli")
# Debian's package has these paths in its source.
SYSTEM_DIRECTORIES = {INSTALLATION: "shaarli", "/var/lib/shaarli": "state", "/var/cache/shaarli": "cache"}
PACKAGES = "shaarli php-cgi php-cli"
TIMEOUT_SECONDS = 120
USER = "curator"


class Shaarli:
    """A new instance in `directory`, with a logged-in web session and access to the REST API."""

    def __init__(self, directory):
        require_tool(INSTALLATION.is_dir() and shutil.which("php-cgi") and shutil.which("php"), PACKAGES)
        self._directory = directory
        self.secret = secrets.token_hex()
        self._copy_installation()
        self._write_configuration()
        self._client = httpx.Client(base_url="http://localhost.test", transport=httpx.MockTransport(self._run_cgi))
        self._submit_form("/login", {"login": USER, "password": self.secret})

    def call_api(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {create_jwt(self.secret)}"}
        response = self._client.request(method, f"/api/v1{path}", json=body, headers=headers)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def export_html(self):
        """Tools > Export database, with the selection All."""
        return self._submit_form("/admin/export", {"selection": "all"}).content

    def import_html(self, content, overwrite):
        """Tools > Import links, with the visibility from the file."""
        fields = {"privacy": "default"} | ({"overwrite": "on"} if overwrite else {})
        self._submit_form("/admin/import", fields, {"filetoupload": ("bookmarks.html", content)})

    def pin_link(self, link_id):
        self._client.get(f"/admin/shaare/{link_id}/pin", params={"token": self._read_form_token("/admin/export")})

    def count_pinned_links(self):
        """Reads the datastore, because the API omits the flag."""
        encoded = (self._directory / "state/data/datastore.php").read_text().split()[2]
        return zlib.decompress(base64.b64decode(encoded), -zlib.MAX_WBITS).count(b'sticky";b:1')

    @contextmanager
    def serve_http(self):
        """Runs `php -S` in a network namespace, and yields the loopback URL of a relay to it."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            relay = [sys.executable, Path(__file__).with_name("namespace_relay.py"), str(listener.fileno())]
            server = ["php", "-d", f"session.save_path={self._directory / 'sessions'}", "-S"]
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            process = subprocess.Popen(
                [*get_isolation_prefix(), *relay, *server],
                cwd=self._directory / "shaarli",
                pass_fds=[listener.fileno()],
                process_group=0,
            )
        try:
            yield url
        finally:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()

    def _read_form_token(self, path):
        page = self._client.get(path)
        token = re.search(r'name="token" value="(\w+)"', page.text)
        assert token, (page.status_code, page.text)
        return token[1]

    def _submit_form(self, path, fields, files=None):
        response = self._client.post(path, data=fields | {"token": self._read_form_token(path)}, files=files)
        assert response.status_code < 400, response.text
        return response

    def _copy_installation(self):
        root = self._directory / "shaarli"
        shutil.copytree(INSTALLATION, root, ignore=shutil.ignore_patterns("doc", "assets", "fonts"), symlinks=True)
        for path in root.rglob("*.php"):
            source = path.read_bytes()
            for system_directory, name in SYSTEM_DIRECTORIES.items():
                source = source.replace(os.fsencode(system_directory), os.fsencode(self._directory / name))
            path.write_bytes(source)
        for name in ("state/data", "cache/tmp", "cache/cache", "cache/pagecache", "sessions"):
            (self._directory / name).mkdir(parents=True)

    def _write_configuration(self):
        salt = secrets.token_hex()
        password_hash = hashlib.sha1(f"{self.secret}{USER}{salt}".encode()).hexdigest()
        configuration = {
            "credentials": {"login": USER, "salt": salt, "hash": password_hash},
            "api": {"enabled": True, "secret": self.secret},
            "general": {"title": "Links", "timezone": "UTC", "retrieve_description": False},
            "thumbnails": {"mode": "none"},
            "updates": {"check_updates": False},
        }
        (self._directory / "state/data/config.json.php").write_text(f"<?php /*\n{json.dumps(configuration)}\n*/ ?>")

    def _run_cgi(self, request):
        root = self._directory / "shaarli"
        command = [*get_isolation_prefix(), "php-cgi", "-d", f"session.save_path={self._directory / 'sessions'}"]
        environment = _create_cgi_environment(request, root / "index.php")
        output = subprocess.run(
            command, input=request.content, env=environment, cwd=root, capture_output=True, timeout=TIMEOUT_SECONDS
        )
        head, separator, body = output.stdout.partition(b"\r\n\r\n")
        assert separator, output.stderr
        headers = httpx.Headers([line.split(": ", 1) for line in head.decode().splitlines()])
        status = int(headers.get("Status", "200").split()[0])
        assert status < 500, (output.stderr, body)
        return httpx.Response(status, headers=headers, content=body)


def create_jwt(secret):
    def encode_part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = [{"typ": "JWT", "alg": "HS512"}, {"iat": int(time.time()) - 1}]
    payload = b".".join(encode_part(json.dumps(part).encode()) for part in parts)
    return (payload + b"." + encode_part(hmac.digest(secret.encode(), payload, "sha512"))).decode()


def _create_cgi_environment(request, script):
    headers = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers.items()}
    return headers | {
        "PATH": os.environ["PATH"],
        "REDIRECT_STATUS": "200",
        "GATEWAY_INTERFACE": "CGI/1.1",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "SERVER_NAME": request.url.host,
        "SERVER_PORT": "80",
        "REMOTE_ADDR": "127.0.0.1",
        "SCRIPT_NAME": "/index.php",
        "SCRIPT_FILENAME": str(script),
        "REQUEST_METHOD": request.method,
        "REQUEST_URI": request.url.raw_path.decode(),
        "QUERY_STRING": request.url.query.decode(),
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(request.content)),
    }
