import functools

from distance_cases import Case, words


@functools.cache
def levenshtein(a, b):
    if not a or not b:
        return len(a) + len(b)
    substitution = 0 if a[0] == b[0] else 1
    return min(levenshtein(a[1:], b[1:]) + substitution, levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1)


def edit(a, b):
    return levenshtein(a.lower(), b.lower()) / max(len(a), len(b))


CASE = Case(words, reference=edit, attribute={"distance": "edit"})
