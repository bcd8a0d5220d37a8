from distance_cases import Case


def hundredths(rng, size, is_query):
    return rng.integers(0, 110 if is_query else 100, size) / 100


CASE = Case(hundredths, reference=lambda a, b: float(a != b), attribute={"distance": "overlap"})
