import numpy as np

from distance_cases import WORDS, Case


def lists(rng, size, is_query):
    pool = ["unheard", *WORDS] if is_query else WORDS
    picks = [rng.zipf(1.2, rng.integers(1, 6)) % len(pool) for _ in range(size)]
    return np.array(["|".join(pool[at] for at in each) for each in picks], object)


def jaccard(a, b):
    ours, theirs = set(a.split("|")), set(b.split("|"))
    return 1 - len(ours & theirs) / len(ours | theirs)


CASE = Case(lists, reference=jaccard, load={"tags": ["it"]})
