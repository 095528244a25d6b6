"""What is known about each link apart from its retained tags. None of it depends on the size of the vocabulary."""

import numpy as np

from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.embeddings.post_vectors import encode_posts
from isid_tui.engine.hierarchy.names import match_names
from isid_tui.engine.numeric import tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.pruning.tag_matrix import TagMatrix, list_entries
from isid_tui.engine.suggestions.vectorizer import TermKind, Vectorizer
from isid_tui.engine.view import View
from isid_tui.runtime.progress import report_progress

PROGRESS_LABEL = "Comparing links"
_MAX_EXAMPLE_COUNT = 10_000
_NEIGHBOR_COUNT = 30
_BATCH_SIZE = 500
# The weights of the cosines that the similarity of two links sums.
_TERM_WEIGHTS = frozendict({TermKind.KEYWORDS: 1.0, TermKind.WORDS: 0.4})
_TAG_WEIGHT = 0.6
_SITE_WEIGHT = 0.08
_EMBEDDING_WEIGHT = 0.5


class LinkFeatures:
    """Links and tags are those of `matrix`. Without `encoder`, the embeddings have no columns.

    Attributes:
        examples: The sorted links from which replacement tags are learned.
        mentions: A binary matrix of the tags that each link's title, URL or note names.
        name_parts: A binary matrix of the tags that are part of each tag's name.
        terms: The weighted tf-idf vector of each link's words, tags and site.
        text_vectors: The embedding of each link's title and note.
        name_vectors: The embedding of each tag's name.
    """

    def __init__(self, view: View, matrix: TagMatrix, encoder: Encoder | None) -> None:
        report_progress(PROGRESS_LABEL)
        link_count = len(matrix.posts)
        self.examples = np.sort(sample_ids(np.arange(link_count), _MAX_EXAMPLE_COUNT))
        counts = Vectorizer(view).vectorize_posts(matrix.posts)
        link, tag = map(np.concatenate, zip(*map(list_entries, counts.mentions.values()), strict=True))
        self.mentions = matrix.build_link_matrix(link, tag)
        matches = match_names(matrix.names, matrix.tag_count)
        self.name_parts = matrix.build_tag_mapping(matches.compound, matches.part)
        self.text_vectors = np.zeros((link_count, 0), np.float32)
        self.name_vectors = np.zeros((matrix.tag_count, 0), np.float32)
        if encoder:
            self.text_vectors = encode_posts(view, encoder, matrix.posts)
            self.name_vectors = encoder.encode_texts(matrix.names, view.get_languages())

        site = view.get_sites().site_of_url[view.get_posts().url[matrix.posts]]
        blocks = [(counts.terms[kind], weight) for kind, weight in _TERM_WEIGHTS.items()]
        blocks += [(matrix.counted, _TAG_WEIGHT)]
        blocks += [(tfidf.build_from_coordinates(link_count, np.arange(link_count), site), _SITE_WEIGHT)]
        self.terms = tfidf.stack_columns([_weigh_terms(block, weight) for block, weight in blocks])
        self._example_terms = self.terms[self.examples].T.tocsr()
        neighbor_count = min(_NEIGHBOR_COUNT, len(self.examples))
        self._neighbors = np.zeros((link_count, neighbor_count), np.int32)
        self._similarities = np.zeros((link_count, neighbor_count), np.float32)
        self._has_neighbors = np.zeros(link_count, bool)
        if link_count <= _MAX_EXAMPLE_COUNT:
            # A smaller vocabulary needs the neighbors of more links, and must not wait for them.
            self._search_neighbors(np.arange(link_count))

    def get_neighbors(self, links: Array) -> SparseMatrix:
        """Returns the similarity of each of `links` to its nearest other examples, with a column per link."""
        self._search_neighbors(links[~self._has_neighbors[links]])
        offsets = np.arange(len(links) + 1) * self._neighbors.shape[1]
        columns = Ragged(offsets, self._neighbors[links].ravel())
        return tfidf.build_from_rows(columns, self._similarities[links].ravel(), len(self._neighbors))

    def _search_neighbors(self, links: Array) -> None:
        example_vectors = _EMBEDDING_WEIGHT * self.text_vectors[self.examples]
        neighbor_count = self._neighbors.shape[1]
        for start in range(0, len(links), _BATCH_SIZE):
            report_progress(PROGRESS_LABEL, start / len(links))
            batch = links[start : start + _BATCH_SIZE]
            similarities = (self.terms[batch] @ self._example_terms).toarray()
            similarities += self.text_vectors[batch] @ example_vectors.T
            similarities[batch[:, None] == self.examples] = 0
            nearest = np.sort(np.argpartition(-similarities, neighbor_count - 1)[:, :neighbor_count])
            self._neighbors[batch] = self.examples[nearest]
            self._similarities[batch] = np.take_along_axis(similarities, nearest, axis=1).clip(0)
            self._has_neighbors[batch] = True


def _weigh_terms(counts: SparseMatrix, weight: float) -> SparseMatrix:
    """Returns tf-idf rows whose dot products are their cosines times `weight`."""
    row, term = list_entries(counts)
    idf = np.log((counts.shape[0] + 1) / np.bincount(term)[term])
    values = np.sqrt(weight) * tfidf.normalize_l2(row, np.log1p(counts.data) * idf)
    return tfidf.build_from_rows(Ragged(counts.indptr, term), values.astype(np.float32), counts.shape[1])
