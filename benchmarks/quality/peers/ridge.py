"""Suggests tags with scikit-learn. It runs in the peers' own environment, and does not import isid.

Reads {"tagged": [link, ...], "untagged": [link, ...]} as JSON, and prints the top prediction for each untagged link.
"""

import json
import resource
import sys
import time
from urllib.parse import urlsplit

from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import MultiLabelBinarizer

# Up to this size the exact solver is also the fastest. The iterative solver runs once per tag.
MAX_LINKS_FOR_EXACT_SOLVER = 10_000
MAX_TAGS_FOR_ITERATIVE_SOLVER = 300


def main() -> None:
    payload = json.load(sys.stdin)
    start = time.perf_counter()
    tagged = payload["tagged"]
    links = tagged + payload["untagged"]
    words = TfidfVectorizer(sublinear_tf=True).fit_transform(f"{link['title']} {link['notes']}" for link in links)
    ngram_vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, min_df=2)
    ngrams = ngram_vectorizer.fit_transform(f"{link['title']} {link['url']}" for link in links)
    sites = TfidfVectorizer(analyzer=lambda url: [urlsplit(url).netloc]).fit_transform(link["url"] for link in links)
    features = hstack([words, ngrams, 0.5 * sites]).tocsr()

    binarizer = MultiLabelBinarizer(sparse_output=True)
    labels = binarizer.fit_transform(link["tags"] for link in tagged)
    is_exact = len(tagged) <= MAX_LINKS_FOR_EXACT_SOLVER
    tag_counts = labels.sum(axis=0).A1
    tag_indices = (-tag_counts).argsort()[: (tag_counts > 1).sum() if is_exact else MAX_TAGS_FOR_ITERATIVE_SOLVER]
    model = Ridge(alpha=1.0, fit_intercept=False, solver="cholesky" if is_exact else "sparse_cg")
    model.fit(features[: len(tagged)], labels[:, tag_indices].toarray())
    predictions = binarizer.classes_[tag_indices[model.predict(features[len(tagged) :]).argmax(axis=1)]]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    json.dump({"predictions": predictions.tolist(), "seconds": time.perf_counter() - start, "peak": peak}, sys.stdout)


main()
