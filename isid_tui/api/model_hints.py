"""The hint about what the absent embedding model would add. It is shown once, by whichever front end is first."""

lazy import numpy as np

from isid_tui.api.collection import Collection
from isid_tui.api.tables.table import AnyTable
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.runtime import files, model_files
lazy from isid_tui.engine.embeddings.languages import mask_supported_texts
lazy from isid_tui.engine.text.stop_words import ENGLISH

# A search with more exact matches does not need the model.
MAX_MATCH_COUNT = 3
_TITLE_SAMPLE_SIZE = 500
_MIN_SUPPORTED_FRACTION = 0.5
_BENEFITS = "search also finds links by meaning, and duplicates and pruning compare tags by meaning"


def is_sparse_search(table: AnyTable | None) -> bool:
    """Whether `table` is the result of a search for words, and has few enough rows for the model to help."""
    return table is not None and table.semantic_search is not None and len(table) <= MAX_MATCH_COUNT


def claim_hint(collection: Collection, instruction: str) -> str:
    """Returns the hint and records it as shown. Returns "" if it was shown before, or if the model is present.

    `instruction` says how to start the download, as in "Run isid model download".
    """
    name = model_files.get_model_name()
    if model_files.is_local_path(name) or model_files.find_model_directory():
        return ""
    if name != model_files.DEFAULT_MODEL:
        hint = (
            f"{model_files.MODEL_VARIABLE} is {name}, which is neither a directory nor downloaded. "
            f"With the model, {_BENEFITS}. {instruction} to get it from huggingface.co."
        )
    elif _is_mostly_english(collection):
        hint = f"With the embedding model, {_BENEFITS}. {instruction} to get it from huggingface.co (30 MB)."
    else:
        name = model_files.MULTILINGUAL_MODEL
        hint = (
            f"With a multilingual embedding model, {_BENEFITS}. The default model is English only: "
            f"docs/model.md says how to use {name} (512 MB)."
        )
    return hint if _record_hint(name) else ""


def _is_mostly_english(collection: Collection) -> bool:
    view = collection.snapshot.tag_view
    posts = view.get_posts()
    titles = posts.titles.take(posts.title[sample_ids(np.flatnonzero(posts.title >= 0), _TITLE_SAMPLE_SIZE)])
    is_supported = mask_supported_texts([title or "" for title in titles], view.get_languages(), [ENGLISH])
    return bool(is_supported.sum() >= _MIN_SUPPORTED_FRACTION * len(titles))


def _record_hint(model_name: str) -> bool:
    """Returns whether this call created the marker file. If it cannot be created, the hint is never shown."""
    try:
        directory = files.make_private_directory(files.get_data_directory() / "state")
        (directory / f"model-hint-{files.compute_short_hash(model_name)}").touch(exist_ok=False)
    except OSError:
        return False
    return True
