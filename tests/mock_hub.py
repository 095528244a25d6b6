"""A Hugging Face hub on loopback, which serves files from memory."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants
from huggingface_hub.utils.sha import git_hash

from isid_tui.runtime import model_files


class MockHub(ThreadingHTTPServer):
    """Serves `files` as the default model, and becomes the client's endpoint. `requests` logs each one."""

    def __init__(self, files, cache_directory, monkeypatch):
        super().__init__(("127.0.0.1", 0), _HubHandler)
        self.files = files
        self.requests = []
        self.corrupts_weights = False
        endpoint = f"http://127.0.0.1:{self.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache_directory))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv(model_files.MODEL_VARIABLE)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A cancelled download resets its connection."""


class _HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._send_headers()

    def do_GET(self):
        content = self._send_headers()
        is_corrupt = self.server.corrupts_weights and self.path.endswith(model_files.WEIGHTS_FILE)
        self.wfile.write(bytes(len(content)) if is_corrupt else content)

    def log_message(self, *arguments):
        pass

    def _send_headers(self):
        file_name = self.path.rpartition("/")[2]
        self.server.requests.append((self.command, file_name, str(self.headers)))
        is_known_model = self.path.startswith(f"/{model_files.DEFAULT_MODEL}/")
        content = self.server.files.get(file_name, b"") if is_known_model else b""
        self.send_response(200 if content else 404)
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound" if is_known_model else "RepoNotFound")
        is_large = file_name == model_files.WEIGHTS_FILE
        self.send_header("ETag", hashlib.sha256(content).hexdigest() if is_large else git_hash(content))
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content
