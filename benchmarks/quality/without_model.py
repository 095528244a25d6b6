"""Runs a measurement without the embedding model, as a baseline."""

import os
from contextlib import AbstractContextManager
from unittest import mock

from isid_tui.runtime.model_files import MODEL_VARIABLE


def disable_model() -> AbstractContextManager[object]:
    return mock.patch.dict(os.environ, {MODEL_VARIABLE: "isid-benchmarks/absent-model"})
