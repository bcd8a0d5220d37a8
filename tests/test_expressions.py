"""A fitted measure can be written as one SQL expression over any SQL for the two sides' values."""

import duckdb
import pytest

from knndb.distances.expressions import Expressions, Value
from knndb.distances.local.difference import Difference
from knndb.distances.local.edit import Edit
from knndb.distances.measure import Measure

SIZE, NAME = Difference(slot=0, weight=2.0, scale=10.0), Edit(slot=1, weight=1.0)


def evaluated(expression):
    return duckdb.sql(f"SELECT {expression}").fetchall()[0][0]


def test_a_local_distance_between_two_expressions():
    sql = Expressions(Measure("mixed", "sum", 1.0, True, False, 0.0, (SIZE, NAME)))
    assert evaluated(sql.local_distance(SIZE, Value("1"), Value("(2 + 2)"))) == pytest.approx(0.3)
    assert evaluated(sql.local_distance(SIZE, Value("1"), Value("NULL"))) is None
    assert evaluated(sql.local_distance(NAME, Value("0", word="'Anna'"), Value("1", word="'anne'"))) == 0.25


@pytest.mark.parametrize(
    ("form", "power", "average", "expected"),
    [("sum", 1.0, True, (2 * 0.3 + 1) / 3), ("sum", 2.0, False, (2 * 0.09 + 1) ** 0.5), ("largest", 1.0, False, 1)],
)
def test_the_global_distance_from_its_terms(form, power, average, expected):
    sql = Expressions(Measure("any", form, power, average, False, 0.0, (SIZE, NAME)))
    terms = [
        sql.term(SIZE, Value("1"), Value("4")),
        sql.term(NAME, Value("0", word="'Anna'"), Value("NULL", word="CAST(NULL AS VARCHAR)")),
    ]
    assert evaluated(sql.global_distance(terms)) == pytest.approx(expected)
