"""Downloads an embedding model into the Hugging Face cache. No other module sends a request to the hub."""

import errno
import hashlib
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from logging import CRITICAL
from pathlib import Path
from typing import Any

lazy import huggingface_hub
lazy from huggingface_hub import constants, errors
lazy from huggingface_hub.utils import httpx, logging, sha  # type: ignore[attr-defined]

from isid_tui.model.errors import IsidError
from isid_tui.runtime import model_files
from isid_tui.runtime.progress import report_progress

_PROGRESS_LABEL = "Downloading the embedding model"
_SHA256_LENGTH = 64
# The client reports progress, and so can be cancelled, once per chunk. Xet transfers cannot be cancelled from Python.
_CLIENT_SETTINGS = frozendict(HF_HUB_DISABLE_TELEMETRY=True, HF_HUB_DISABLE_XET=True, DOWNLOAD_CHUNK_SIZE=256 << 10)


def download_model(name: str | None = None) -> Path:
    """Downloads the model2vec model `name`, by default the configured one, and returns its directory.

    Only missing or damaged files are downloaded, so an intact model needs no request. A `Task` reports the progress,
    and can cancel it.
    """
    name = name or model_files.get_model_name()
    if model_files.is_local_path(name):
        if directory := model_files.find_model_directory(name):
            return directory
        raise IsidError(f"{name} is neither a model directory nor a hub name such as {model_files.DEFAULT_MODEL}.")
    directory = model_files.find_model_directory(name)
    if directory and all(_is_intact(directory / file_name) for file_name in _list_expected_files(directory)):
        _check_model_type(name, directory / model_files.CONFIG_FILE)
        return directory
    report_progress(_PROGRESS_LABEL)
    with _configure_client(), _translate_errors(name):
        return _download_files(name)


def _list_expected_files(directory: Path) -> list[str]:
    """The model card is optional. It is downloaded before the weights, so a complete model has it if it exists."""
    has_card = (directory / model_files.MODEL_CARD).is_symlink()
    return [*model_files.REQUIRED_FILES, *([model_files.MODEL_CARD] if has_card else [])]


def _download_files(name: str) -> Path:
    """The weights are last, because `find_model_directory` takes a model with all required files to be complete."""
    _check_model_type(name, _download_file(name, model_files.CONFIG_FILE))
    _download_file(name, model_files.TOKENIZER_FILE)
    try:
        _download_file(name, model_files.MODEL_CARD)
    except errors.RemoteEntryNotFoundError:
        report_progress(_PROGRESS_LABEL)
    return _download_file(name, model_files.WEIGHTS_FILE).parent


def _download_file(name: str, file_name: str) -> Path:
    cached_path = huggingface_hub.try_to_load_from_cache(name, file_name)
    is_cached = isinstance(cached_path, str) and _is_intact(Path(cached_path))
    path = huggingface_hub.hf_hub_download(
        name,
        file_name,
        token=False,
        force_download=not is_cached,
        tqdm_class=_create_progress_class(reports_fraction=file_name == model_files.WEIGHTS_FILE),
    )
    if Path(path).is_symlink() and not _is_intact(Path(path)):
        Path(path).unlink()
        raise IsidError(f"The checksum of {file_name} from {name} is wrong. Run isid model download again.")
    return Path(path)


def _is_intact(path: Path) -> bool:
    """Whether `path` links to a blob whose name is its checksum: SHA-256 for a large file, else its Git hash."""
    if not (path.is_symlink() and path.is_file()):
        return False
    checksum = path.readlink().name
    if len(checksum) != _SHA256_LENGTH:
        return sha.git_hash(path.read_bytes()) == checksum
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum


def _check_model_type(name: str, config_path: Path) -> None:
    try:
        config = json.loads(config_path.read_bytes())
    except ValueError:
        config = None
    match config:
        case {"model_type": "model2vec"}:
            return
        case {"normalize": _} if "model_type" not in config:
            return
    raise IsidError(_describe_wrong_type(name))


def _describe_wrong_type(name: str) -> str:
    return f"{name} is not a model2vec model. Specify one that is, such as {model_files.DEFAULT_MODEL}."


def _create_progress_class(reports_fraction: bool) -> Any:
    """Returns a `tqdm_class` that reports to the current task instead of drawing a bar."""

    class TaskProgressBar(ExitStack):
        def __init__(self, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__()
            self._total_bytes = total if reports_fraction else None
            self._received_bytes = initial

        def update(self, byte_count: int) -> None:
            self._received_bytes += byte_count
            report_progress(_PROGRESS_LABEL, self._received_bytes / self._total_bytes if self._total_bytes else None)

    return TaskProgressBar


@contextmanager
def _configure_client() -> Iterator[None]:
    """Overrides the client's settings temporarily. It reads their environment variables only once, on import."""
    with ExitStack() as stack:
        for setting, value in _CLIENT_SETTINGS.items():
            stack.callback(setattr, constants, setting, getattr(constants, setting))
            setattr(constants, setting, value)
        # Its log handler would write over the explorer's screen.
        stack.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity(CRITICAL)
        yield


@contextmanager
def _translate_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, httpx.HTTPError) as error:
        # With `force_download`, the client wraps the error of a failed request in a plain ValueError.
        cause = error.__cause__ if type(error) is ValueError and error.__cause__ else error
        raise IsidError(_describe_failure(name, cause)) from None


def _describe_failure(name: str, error: BaseException) -> str:
    match error:
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return f"{constants.ENDPOINT} has no public model {name}. Check the name."
        case errors.RemoteEntryNotFoundError():
            return _describe_wrong_type(name)
        case errors.HfHubHTTPError():
            status_code = error.response.status_code
            return f"{constants.ENDPOINT} answered HTTP {status_code} for {name}. Check the name, or try again later."
        case errors.OfflineModeIsEnabled():
            return f"{name} cannot be downloaded in offline mode. Unset HF_HUB_OFFLINE."
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EACCES | errno.EROFS | errno.ENOTDIR):
            return (
                f"{name} cannot be stored in {constants.HF_HUB_CACHE}: {error.strerror}. "
                "Free some space, or set HF_HOME to a writable directory."
            )
        case _:
            return f"{name} could not be downloaded from {constants.ENDPOINT} ({error}). Check the network connection."
