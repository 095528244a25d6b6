"""Groups texts with BERTopic's defaults. It runs in the peers' own environment, and does not import isid.

Reads a JSON list of texts, and prints each one's group. Importing BERTopic and loading its model are not timed.
"""

import json
import sys
import time

from bertopic import BERTopic
from sentence_transformers import SentenceTransformer

texts = json.load(sys.stdin)
default_model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
start = time.perf_counter()
groups, _ = BERTopic(embedding_model=default_model).fit_transform(texts)
json.dump({"groups": list(map(int, groups)), "seconds": time.perf_counter() - start}, sys.stdout)
