"""Many words are nearer to each other than a mismatch, and than their codes are. One pair differs by direction."""

import itertools

from distance_cases import WORDS, Case, words

LISTED = {(a, b): 0.01 for a, b in itertools.combinations(WORDS, 2) if a[1:] == b[1:]}
LISTED["baa", "aaa"] = 0.4


def listed(a, b):
    return LISTED.get((a, b), LISTED.get((b, a), float(a != b)))


ROWS = [{"a": a, "b": b, "distance": distance} for (a, b), distance in LISTED.items()]
CASE = Case(words, reference=listed, attribute={"table": ROWS})
