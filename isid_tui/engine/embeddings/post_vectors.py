"""The embeddings of selected posts' titles and notes, computed on demand."""

from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.view import View

# The start of a note describes its link. The bound also limits the cost of a very long title.
_MAX_FIELD_CHARACTERS = 600


def list_post_texts(view: View, encoder: Encoder, post_ids: Array) -> list[str]:
    """Returns each post's title and note as one text, omitting either if its language is unsupported."""
    posts = view.get_posts()
    titles, notes = (
        encoder.blank_unsupported_texts([(text or "")[:_MAX_FIELD_CHARACTERS] for text in texts], view.get_languages())
        for texts in (posts.titles.take(posts.title[post_ids]), view.get_notes().get_texts(post_ids))
    )
    return [f"{title} {note}".strip() for title, note in zip(titles, notes, strict=True)]


def encode_posts(view: View, encoder: Encoder, post_ids: Array) -> Array:
    """Returns unit vectors of shape (len(post_ids), dimension), or zeros for a post without text. Tags are not used."""
    return encoder.encode_supported_texts(list_post_texts(view, encoder, post_ids))
