"""Tokenizes each URL's title, notes and page text into content words."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.index.word_assignments import get_stripped_titles
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.text.content_words import ContentWords, extract_content_words
from isid_tui.engine.text.tokens import Tokens
from isid_tui.engine.view import View
from isid_tui.library.queries.url_texts import UrlTextReader
from isid_tui.runtime.progress import interruptible, report_progress

PROGRESS_LABEL = "Reading the text"
_TITLE_BATCH_SIZE = 200_000
# Of each note and page text.
_MAX_TEXT_CHARACTERS = 100_000


def tokenize_documents(view: View, spill_directory: Path) -> ContentWords:
    """The content words of `view`, with one row per URL."""
    report_progress(PROGRESS_LABEL)
    posts = view.get_posts()
    records = posts.records
    included, _ = records.find_by_posts(np.flatnonzero(view.get_post_filter().included_mask))
    with view.version.open_connection(spill_directory) as connection, interruptible(connection.interrupt):
        reader = UrlTextReader(
            connection,
            view.version.page_file,
            user=records.user[included],
            raw_url=records.raw_url[included],
            url=records.url[included],
        )
        url, title = reader.read_titles()
        titles, title_texts = get_stripped_titles(posts, view.get_sites(), title, url)
        urls_of_texts: list[Array] = []

        def iter_batches() -> Iterator[pa.Array]:
            for start in range(0, len(title_texts), _TITLE_BATCH_SIZE):
                yield title_texts[start : start + _TITLE_BATCH_SIZE]
            for urls, texts in reader.iter_texts():
                urls_of_texts.append(urls)
                yield pc.utf8_slice_codeunits(texts, 0, _MAX_TEXT_CHARACTERS)

        content = extract_content_words(iter_batches(), view.get_languages())

    tokens = content.tokens
    # The titles are the first rows of the tokens, and the other texts follow.
    text = np.append(np.searchsorted(titles, title), np.arange(len(titles), len(tokens.rows)))
    texts_of_url = Ragged.from_groups(text, by=np.concatenate([url, *urls_of_texts]), min_row_count=len(posts.raw_urls))
    return ContentWords(Tokens(texts_of_url.expand_values(tokens.rows), tokens.words), content.lemmas)
