"""Recommends items with implicit's ALS. It runs in its own environment, and does not import isid.

Reads {"users": [id, ...], "items": [id, ...], "queries": [user id, ...], "settings": [...], "count": n} as JSON.
Prints, for each of the settings, the top n unseen items of each queried user.
"""

import json
import sys

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import bm25_weight
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

payload = json.load(sys.stdin)
matrix = csr_matrix((np.ones(len(payload["users"]), np.float32), (payload["users"], payload["items"])))
queries = np.array(payload["queries"])
rankings = []
with threadpool_limits(1, "blas"):
    for settings in payload["settings"]:
        length_normalization = settings.pop("bm25_b")
        weights = matrix if length_normalization is None else bm25_weight(matrix, B=length_normalization).tocsr()
        model = AlternatingLeastSquares(**settings, random_state=0)
        model.fit(weights, show_progress=False)
        items, _ = model.recommend(queries, matrix[queries], payload["count"])
        rankings.append(items.tolist())
json.dump({"rankings": rankings}, sys.stdout)
