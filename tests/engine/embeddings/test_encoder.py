import shutil

import numpy as np
import pytest
from reference import open_collection

from isid_tui import IsidError
from isid_tui.engine.embeddings.encoder import find_encoder
from isid_tui.engine.embeddings.post_vectors import encode_posts


def test_there_is_no_encoder_without_a_model():
    assert find_encoder() is None


def test_a_paraphrase_is_nearer_than_an_unrelated_text(model):
    query, paraphrase, unrelated = find_encoder().encode_texts(["cheap flights", "budget airlines", "soup"], ["en"])
    assert query @ paraphrase > query @ unrelated + 0.3
    assert np.linalg.norm(query) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "languages", "is_encoded"),
    [
        ("", ["en"], False),
        ("A café in Zürich", ["en"], True),
        ("Рецепт хлеба на закваске", ["en"], False),
        ("ブラウザの新しい機能について", ["en", "ja"], False),
        ("Wie man ein gutes Brot mit Sauerteig backt", ["de", "en"], False),
        ("How to bake a good loaf of sourdough", ["de", "en"], True),
    ],
)
def test_an_english_model_encodes_only_english(model, text, languages, is_encoded):
    assert find_encoder().encode_texts([text], languages).any() == is_encoded


def test_a_post_is_encoded_without_its_note_in_another_language(model):
    rows = [
        {"user": "ann", "url": "https://a.example/", "tags": ["x"], "title": "Web fonts", "notes": "新しい機能について"}
    ]
    encoder = find_encoder()
    vectors = encode_posts(open_collection(rows).snapshot.view, encoder, np.array([0]))
    assert vectors == pytest.approx(encoder.encode_texts(["Web fonts"], ["en"]))
    assert encode_posts(open_collection(rows).snapshot.view, encoder, np.array([], int)).shape == (0, encoder.dimension)


def test_a_damaged_model_is_reported_with_its_directory(model, tmp_path, monkeypatch):
    directory = shutil.copytree(model, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    (directory / "model.safetensors").write_bytes(b"truncated")
    monkeypatch.setenv("ISID_MODEL", str(directory))
    with pytest.raises(IsidError, match=f"{directory} cannot be read"):
        find_encoder().encode_texts(["a"], ["en"])
