"""Other exact searches, each given its best encoding of the distance that knndb computes."""

import faiss
import numpy as np
import pandas as pd
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

K = 5


def encode(examples, queries, metric):
    """Matrices whose Manhattan or Euclidean distance is the metric's, but for `true_distance`."""
    both = pd.concat([examples, queries], ignore_index=True).drop(columns="label")
    numbers = both.select_dtypes("number").astype(float)
    if metric != "euclidean":
        low, high = numbers[: len(examples)].min(), numbers[: len(examples)].max()
        numbers = (numbers - low) / (high - low)
    words = both.drop(columns=numbers.columns).astype(object)
    parts = [numbers.to_numpy()]
    if words.shape[1]:
        # A missing value differs from every value, and from another missing one.
        words = pd.concat(
            [words[: len(examples)].fillna("example's gap"), words[len(examples) :].fillna("query's gap")]
        )
        parts.append(pd.get_dummies(words).to_numpy(float) * (0.5 if metric == "mixed" else 0.5**0.5))
    matrix = np.ascontiguousarray(np.hstack(parts))
    return matrix[: len(examples)], matrix[len(examples) :]


def true_distance(found, metric, attributes):
    return {"mixed": found / attributes, "hamming": found**2}.get(metric, found)


def scikit_learn(examples, power):
    index = NearestNeighbors(n_neighbors=K, p=power, n_jobs=-1).fit(examples)
    return lambda queries: index.kneighbors(queries)[0]


def kd_tree(examples, power):
    index = cKDTree(examples)
    return lambda queries: index.query(queries, K, p=power, workers=-1)[0]


def faiss_flat(examples, power):
    index = faiss.IndexFlat(examples.shape[1], faiss.METRIC_L1 if power == 1 else faiss.METRIC_L2)
    index.add(examples.astype(np.float32))
    return lambda queries: index.search(queries.astype(np.float32), K)[0].clip(0) ** (1 / power)


def faiss_binary(examples, power):
    def packed(matrix):
        return np.packbits(np.pad(matrix > 0, ((0, 0), (0, -matrix.shape[1] % 64))), axis=1)

    index = faiss.IndexBinaryFlat(packed(examples[:1]).size * 8)
    index.add(packed(examples))
    return lambda queries: np.sqrt(index.search(packed(queries), K)[0] / 2)
