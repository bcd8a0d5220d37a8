"""An explanation of a learned run shows figures that add up."""

import re

import pytest
from conftest import run
from test_learning import LEARNED, houses, loans

import knndb


def table_after(report, heading):
    at = next(at for at, section in enumerate(report.sections) if str(section).startswith(heading))
    return report.sections[at + 1]


def last_figure(text):
    figure = re.search(r"(?:^| )([+-]?\d+\.?\d*)$", text)
    return float(figure[1]) if figure else 0


def test_the_valuer_s_grid_adds_up(db):
    db.load("d", houses(0, 200, skewed=True), label="price")
    found = db.regress("d", query={"area": 120, "town": "q", "age": 30}, adjust=True, **LEARNED)
    why = db.explain(found, 1, attributes=1, neighbours=3)
    grid = table_after(why, "Each label, adjusted")
    assert [grid[""][0], *grid[""][2:]] == ["label", "1 other", "adjusted", "share of the vote"]
    for neighbour in why.neighbours[:3]:
        *steps, adjusted, _ = map(last_figure, grid[neighbour["example"]])
        assert sum(steps) == pytest.approx(adjusted)
        assert adjusted == pytest.approx(neighbour["adjusted"], rel=1e-3)

    rest = why.neighbours[3:]
    mean = sum(each["vote"] * each["adjusted"] for each in rest) / sum(each["vote"] for each in rest)
    said = re.search(
        r"The other 27 that voted have \d+% of the vote, for a mean of ([\d.]+) once", " ".join(str(why).split())
    )
    assert float(said[1]) == pytest.approx(mean, abs=0.01)


def test_the_score_is_the_sum_of_the_points_shown(db):
    db.load("d", loans(0, 300), label="y")
    why = db.explain(db.classify("d", loans(1, 1), **LEARNED), 1, attribute=["JOB", "age"], plot="why.png")
    assert table_after(why, "The query beside")[""][-3:] == ["job", "age", "(score)"]
    points = table_after(why, "The score is a sum of points, and more speak for good")
    assert points[""] == ["job", "age", "7 others", "(score)"]
    *earned, score = map(last_figure, points["query"])
    in_the_view = next(row for row in why.contributions if row["attribute"] == "(score)")
    assert sum(earned) == pytest.approx(score) == pytest.approx(float(in_the_view["query_value"]), abs=0.006)


def test_a_score_of_many_classes_is_divided_among_the_attributes(penguins):
    why = penguins.explain(penguins.classify("penguins", query={"bill_length_mm": 38, "island": "Dream"}, **LEARNED), 1)
    nearest = why.neighbours[0]["example"]
    *parts, total = map(last_figure, table_after(why, "The score has points for each class")[nearest])
    in_the_view = next(row for row in why.contributions if row["attribute"] == "(score)")
    assert sum(parts) == pytest.approx(total) == pytest.approx(in_the_view["contribution"], abs=0.006)
    assert why.rival["label"] != why.prediction


def test_an_unknown_attribute_is_named(penguins):
    with pytest.raises(knndb.KnnError, match="Did you mean 'island'"):
        penguins.explain(penguins.classify("penguins", query={"sex": "male"}), 1, attribute="iland")


def test_the_command_line_shows_a_model(stored):
    run("tune penguins --metric learned --folds 2 --save best")
    shown = run("models show penguins best --format table --plot learned.svg").output
    assert "always giving one answer scores 0.44" in " ".join(shown.split())
    assert "bill_length_mm" in stored.with_name("learned.svg").read_text()
