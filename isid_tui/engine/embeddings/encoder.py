"""Loads the embedding model, and encodes texts as unit vectors."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
lazy from model2vec import StaticModel

from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.errors import IsidError
from isid_tui.runtime import files, model_files
lazy from isid_tui.engine.embeddings.languages import mask_supported_texts
lazy from isid_tui.engine.text.stop_words import ENGLISH


def find_encoder() -> Encoder | None:
    """Returns the encoder of the configured model, or None if the model is absent."""
    if (directory := model_files.find_model_directory()) is None:
        return None
    weights = (directory / model_files.WEIGHTS_FILE).resolve()
    status = weights.stat()
    return _get_cached_encoder(directory, files.compute_short_hash(weights, status.st_size, status.st_mtime_ns))


def get_model_key() -> str:
    """Returns the encoder's `cache_key`, or "" if the model is absent."""
    encoder = find_encoder()
    return encoder.cache_key if encoder else ""


@lru_cache(maxsize=1)
def _get_cached_encoder(directory: Path, cache_key: str) -> Encoder:
    return Encoder(directory, cache_key)


class Encoder:
    """The model is loaded on first use. `cache_key` identifies it, for the names of cache entries that depend on it."""

    def __init__(self, directory: Path, cache_key: str) -> None:
        self.directory = directory
        self.cache_key = cache_key

    @property
    def dimension(self) -> int:
        return self._model.dim

    @property
    def languages(self) -> list[str]:
        """The language codes in the model card. A model that lists none is taken to be English."""
        listed = self._model.language or ENGLISH
        return [listed] if isinstance(listed, str) else list(listed)

    def encode_texts(self, texts: Sequence[str], languages: Sequence[str]) -> Array:
        """Returns float32 unit vectors of shape (len(texts), dimension).

        `languages` are the collection's. An empty text, or one in a language that the model lacks, gets a zero vector.
        """
        return self.encode_supported_texts(self.blank_unsupported_texts(texts, languages))

    def encode_supported_texts(self, texts: Sequence[str]) -> Array:
        """Like `encode_texts`, for `texts` that have already passed `blank_unsupported_texts`."""
        return self._model.encode(texts, normalize=True).astype(np.float32, copy=False)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """Returns the number of the model's tokens in each of `texts`, without unknown ones."""
        return list(map(len, self._model.tokenize(texts)))

    def blank_unsupported_texts(self, texts: Sequence[str], languages: Sequence[str]) -> list[str]:
        """Returns `texts`, with "" for each one in a language that the model lacks."""
        is_supported = mask_supported_texts(texts, languages, self.languages)
        return [text if keep else "" for text, keep in zip(texts, is_supported.tolist(), strict=True)]

    def mask_known_words(self, words: Sequence[str]) -> Array:
        """Returns a mask of the lowercase `words` that are single tokens of the model, as common words are."""
        return np.array([self._model.tokenizer.token_to_id(word) is not None for word in words], bool)

    @cached_property
    def _model(self) -> StaticModel:
        try:
            return StaticModel.from_pretrained(self.directory)
        # The tokenizers and safetensors libraries raise plain exceptions for a damaged file.
        except Exception as error:
            raise IsidError(
                f"The embedding model in {self.directory} cannot be read ({error}). "
                f"Run isid model download again, or correct {model_files.MODEL_VARIABLE}."
            ) from None
