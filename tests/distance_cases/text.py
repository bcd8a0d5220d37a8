"""A few common words and many rare ones. Some queries have a word that no example has, or no known word at all."""

import math
import re
from collections import Counter

import numpy as np

from distance_cases import WORDS, Case


def texts(rng, size, is_query):
    pool = ["unheard", *WORDS] if is_query else WORDS
    picks = [rng.zipf(1.2, rng.integers(1, 7)) % len(pool) for _ in range(size)]
    found = np.array([", ".join(pool[at] for at in each).capitalize() + "." for each in picks], object)
    found[5] = "Nothing known"[: 13 if is_query else 3]
    return found


def cosine_among(values):
    def words(text):
        return Counter(re.findall(r"[^\W_]+", text.lower()))

    known = [value for value in values if value is not None]
    holders = Counter(word for value in known for word in words(value))
    idf = {word: 1 + math.log((1 + len(known)) / (1 + count)) for word, count in holders.items()}
    vectors = {}

    def vector(text):
        if text not in vectors:
            weights = {word: (1 + math.log(count)) * idf[word] for word, count in words(text).items() if word in idf}
            vectors[text] = {word: weight / math.hypot(*weights.values()) for word, weight in weights.items()}
        return vectors[text]

    return lambda a, b: abs(round(1 - sum(weight * vector(b).get(word, 0) for word, weight in vector(a).items()), 13))


CASE = Case(texts, fitted_reference=cosine_among, load={"text": ["it"]})
