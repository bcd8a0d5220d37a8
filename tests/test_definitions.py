"""Methods follow their definitions where a near miss would pass for right."""

import itertools


def test_relief_counts_any_two_nominal_values_as_one_apart(db):
    """Both attributes decide the label alone, so they weigh the same, however their values are coded."""
    examples = [
        {"two": "ab"[label], "many": f"{'az'[label]}{number}", "label": label}
        for label, number, _ in itertools.product(range(2), range(5), range(12))
    ]
    db.load("d", examples, label="label")
    learned = db.weights.learn("d", "w", method="relieff")
    assert {row["attribute"]: row["weight"] for row in learned} == {"two": 1, "many": 1}


def test_an_isolated_example_is_over_three_interquartile_ranges_out(db):
    """In pairs, 1 or 2 apart: the quartiles are 1 and 2, and so the fence is at 5."""
    gaps = [1] * 20 + [2] * 20 + [2.5, 4.9, 5.1]
    examples = [
        {"id": f"{gap}{side}{number}", "x": 100 * number + offset}
        for number, gap in enumerate(gaps)
        for side, offset in [("a", 0), ("b", gap)]
    ]
    db.load("d", examples, numeric=["x"])
    isolated = db.audit("d", check="isolated", k=1, metric="manhattan", scale="none")
    assert sorted(isolated["example"]) == ["5.1a42", "5.1b42"]
