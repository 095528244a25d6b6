"""Locates the embedding model on disk, without a network request and without loading it."""

import os
from pathlib import Path

lazy from huggingface_hub import constants

from isid_tui.model.errors import IsidError

DEFAULT_MODEL = "minishlab/potion-base-8M"
MULTILINGUAL_MODEL = "minishlab/potion-multilingual-128M"
MODEL_VARIABLE = "ISID_MODEL"
MODEL_CARD = "README.md"
WEIGHTS_FILE = "model.safetensors"
CONFIG_FILE = "config.json"
TOKENIZER_FILE = "tokenizer.json"
REQUIRED_FILES = (CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE)


def get_model_name() -> str:
    """Returns the configured hub name or directory."""
    return os.environ.get(MODEL_VARIABLE) or DEFAULT_MODEL


def is_local_path(name: str) -> bool:
    """Whether `name` is a directory, or is not spelled like a hub name, which is OWNER/MODEL."""
    return name.startswith(("/", ".", "~")) or name.count("/") != 1 or name.endswith("/") or Path(name).is_dir()


def find_model_directory(name: str | None = None) -> Path | None:
    """Returns the directory of the model `name`, or None if it is absent or incomplete.

    `name` defaults to the configured model.
    """
    name = name or get_model_name()
    directory = Path(name).expanduser() if is_local_path(name) else _find_cached_snapshot(name)
    is_complete = directory is not None and all((directory / file_name).is_file() for file_name in REQUIRED_FILES)
    return directory if is_complete else None


def require_model_directory() -> Path:
    """Returns the directory of the configured model. Raises IsidError if it is absent."""
    if directory := find_model_directory():
        return directory
    raise IsidError(describe_missing_model())


def describe_missing_model() -> str:
    """Returns a message that names the configured model and how to install it."""
    name = get_model_name()
    if is_local_path(name):
        return f"{MODEL_VARIABLE} is {name}, which is not a directory with {', '.join(REQUIRED_FILES)}. Correct it."
    return f"The embedding model {name} is not downloaded. Run isid model download."


def describe_invalid_directory() -> str:
    """Returns a warning if the configured model is a path that contains no model, else ""."""
    name = get_model_name()
    return describe_missing_model() if is_local_path(name) and not find_model_directory(name) else ""


def _find_cached_snapshot(name: str) -> Path | None:
    """Reads the hub's documented cache layout. Importing its own lookup function would take 0.2 s."""
    repository = Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    try:
        return repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    except OSError:
        return None
