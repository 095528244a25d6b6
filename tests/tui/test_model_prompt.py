from driver import Driver
from mock_hub import MockHub
from reference import make_row, write_jsonl

from isid_tui.tui import embedding_model


def test_the_prompt_leaves_typing_intact_and_the_download_refreshes_the_search(
    model, model_hint, tmp_path, monkeypatch
):
    monkeypatch.setattr(embedding_model, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr(embedding_model, "_MIN_IDLE_SECONDS", 0.2)
    titles = ["Baking bread", "Saturn's rings", "Tax returns", "Guitar chords"]
    path = write_jsonl([make_row("me", f"http://x/{n}", "misc", title=title) for n, title in enumerate(titles)])
    with MockHub({file.name: file.read_bytes() for file in model.iterdir()}, tmp_path / "hub", monkeypatch) as hub:
        explorer = Driver(path, screen="links")
        explorer.press("/ 'loaf␣o'")
        explorer.wait_for_text("With the embedding model")
        screen_text = explorer.press("'ven'")
        assert "loaf oven" in screen_text
        assert "Baking bread" not in screen_text
        assert hub.requests == []
        explorer.press("ctrl+g")
        explorer.wait_for_text("Baking bread")
