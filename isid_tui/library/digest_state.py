"""Stores which links earlier runs of `isid digest --new` covered. The files are in the data directory."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from isid_tui.library.curation.locations import CollectionLocation
from isid_tui.library.curation.minhash import Sketch
from isid_tui.library.revisions.evidence import NamePrior
from isid_tui.model.errors import IsidError
from isid_tui.runtime import atomic_write, files

_FORMAT_VERSION = 1


@dataclass
class DigestState:
    """The sets hold hashes, so the file reveals no URL or title."""

    # The first day that runs without a period cover, or None before the first such run.
    since: str | None = None
    # The links that existed in a period when it was printed, whether or not they were selected.
    covered_urls: set[str] = field(default_factory=set)
    printed_urls: set[str] = field(default_factory=set)
    printed_titles: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class DigestStateStore:
    """The state of one collection and one `topic_key`.

    A library is identified by its path. Input files are also identified by `sketch`, since each export may have a
    new name.
    """

    location: CollectionLocation
    sketch: Sketch
    topic_key: str

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        files.make_private_directory(self._directory)
        with files.lock_path(self._directory / self._prefix, "Waiting for another digest"):
            yield

    def read(self) -> DigestState:
        path = self._find_path()
        return _read_file(path).state if path.exists() else DigestState()

    def write(self, state: DigestState) -> None:
        content = {
            "isid-digest": _FORMAT_VERSION,
            "location": self.location.key,
            "sketch": asdict(self.sketch),
            "state": asdict(state),
        }
        with atomic_write.write_atomically(self._find_path(), files.OWNER_ONLY_MODE) as temporary_file:
            temporary_file.write_text(json.dumps(content, default=sorted))

    @property
    def _directory(self) -> Path:
        return files.get_data_directory() / "digests"

    @property
    def _prefix(self) -> str:
        return files.compute_short_hash(self.location.library, self.topic_key)

    def _find_path(self) -> Path:
        if self.location.library:
            return self._directory / f"{self._prefix}.json"
        stored_files = [_read_file(path) for path in sorted(self._directory.glob(f"{self._prefix}-*.json"))]
        same_content = [stored for stored in stored_files if self._is_same_collection(stored)]
        same_path = [stored for stored in stored_files if stored.location_key == self.location.key]
        if matches := same_content or same_path:
            return max(matches, key=lambda stored: stored.location_key == self.location.key).path
        suffix = files.compute_short_hash(self.location.key, self.sketch.content_key)
        return self._directory / f"{self._prefix}-{suffix}.json"

    def _is_same_collection(self, stored: _StoredState) -> bool:
        is_same_kind = (stored.sketch.users == 1) == (self.sketch.users == 1)
        return is_same_kind and stored.sketch.has_same_links(self.sketch, NamePrior.UNRELATED)


@dataclass(frozen=True)
class _StoredState:
    path: Path
    location_key: str
    sketch: Sketch
    state: DigestState


def _read_file(path: Path) -> _StoredState:
    try:
        content = json.loads(path.read_bytes())
        if content["isid-digest"] != _FORMAT_VERSION:
            raise IsidError(f"{path} has a newer format than this isid reads. Upgrade isid.")
        since = content["state"].pop("since")
        state = DigestState(since, **{name: set(hashes) for name, hashes in content["state"].items()})
        return _StoredState(path, content["location"], Sketch(**content["sketch"]), state)
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise IsidError(f"{path} is damaged. Delete it; the next --new digest may then repeat links.") from None
