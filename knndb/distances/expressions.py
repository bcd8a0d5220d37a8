"""Writes a measure's distances as SQL expressions, from the formulas in sql/distance.sql and sql/distances/."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure
from knndb.storage import templates

Operand = float | str  # a number, or SQL that gives one
_TERMS_IN_A_ROW = 8


class Value(NamedTuple):
    """SQL for a query's or an example's value of one attribute. Give what its local distance needs."""

    number: str
    coordinates: Sequence[str] = ()  # `width` of them. Under cosine, its one part of the unit vector
    word: str | None = None
    bag: str | None = None
    numbers: str | None = None

    @property
    def coordinate(self) -> str:
        return self.coordinates[0] if self.coordinates else self.number


class Parameters(NamedTuple):
    """Stands for many local distances of one kind at once: what varies between them is a column."""

    kind: str
    weight: Operand
    scale: Operand
    gap: Operand | None = None
    low: Operand | None = None
    high: Operand | None = None


class _Given(NamedTuple):
    """The third argument of a distance's macros; sql/distance.sql describes it."""

    query: Value
    example: Value
    scale: Operand
    listed: str | None = None
    abs: str = "abs"

    def sum_over_coordinates(self, term: Callable[[str, str], str]) -> str:
        return added(list(map(term, self.query.coordinates, self.example.coordinates)))


@dataclass(frozen=True)
class Expressions:
    """`global_distance` of each attribute's `term` is the distance from a query to an example."""

    measure: Measure
    dialect: str = "duckdb"

    def local_distance(
        self,
        local: LocalDistance | Parameters,
        query: Value,
        example: Value,
        listed: str | None = None,
        keep_sign: bool = False,
    ) -> str:
        """NULL where a value is missing. `listed` is the pair's entry in the attribute's table, if it needs one."""
        given = _Given(query, example, local.scale, listed, "" if keep_sign else "abs")
        return self.macro(f"distances/{local.kind}", "distance")(query, example, given)

    def floor(self, local: LocalDistance, query: Value, box: Value) -> str:
        """For a local distance whose floor is `Floor.RANGES`."""
        return self.macro(f"distances/{local.kind}", "floor")(query, box, _Given(query, box, local.scale))

    def gap(self, local: LocalDistance | Parameters, query: Value) -> str:
        """The local distance where a value is missing. One that is skipped adds nothing."""
        return self.macro("distance", "missing")(local.gap or 0.0, query.number, local.low, local.high, local.scale)

    def term(
        self,
        local: LocalDistance | Parameters,
        query: Value,
        example: Value,
        listed: str | None = None,
        has_gaps: bool = True,
    ) -> str:
        """w·dᵖ for one attribute."""
        distance = self.local_distance(local, query, example, listed, keep_sign=self.measure.power == 2)
        return self.term_of(local, distance, query, has_gaps)

    def term_of(self, local: LocalDistance | Parameters, distance: str, query: Value, has_gaps: bool) -> str:
        """The same, from SQL for its local distance."""
        if has_gaps:
            distance = f"coalesce({distance}, {self.gap(local, query)})"
        return self.weighted(local.weight, distance, self.measure.power)

    def weighted(self, weight: Operand, distance: str, power: float = 1) -> str:
        return self.macro("distance", "term")(weight, distance, power)

    def weight_used(self, local: LocalDistance | Parameters, query: Value, example: Value) -> str:
        """An attribute's weight if both sides have a value, else 0."""
        return self.weighted(local.weight, self.macro("distance", "both_known")(query.coordinate, example.coordinate))

    def global_distance(
        self,
        terms: Sequence[str],
        weights_used: Sequence[Operand] | None = None,
        are_zero: tuple[str, str] = ("0", "0"),
    ) -> str:
        """`weights_used` are wanted where gaps are skipped. `are_zero` is for cosine: 1 for a zero vector, else 0."""
        measure = self.measure
        total = largest(terms) if measure.form == "largest" else added(terms)
        finish = self.macro("distance", "finish")
        if measure.form == "cosine":
            return self.macro("distance", "cosine")(total, *are_zero)
        if weights_used is None:
            return f"CAST({finish(total, measure.divisor, measure.power)} AS DOUBLE)"
        if measure.form == "largest":
            return f"CASE WHEN {added(weights_used)} > 0 THEN {total} END"
        scaled_up_to = 1 if measure.average else measure.all_weight
        divisor = self.macro("distance", "skipping_divisor")(added(weights_used), scaled_up_to)
        return finish(total, divisor, measure.power)

    def macro(self, file: str, name: str) -> Callable[..., str]:
        return templates.macro(file, name, self.dialect)


def added(terms: Sequence[Operand]) -> str:
    """Add terms as a balanced tree, which stays within the engines' limits on nesting."""
    if not terms:
        return "(0e0)"
    if len(terms) <= _TERMS_IN_A_ROW:
        return "(" + " + ".join(map(templates.literal, terms)) + ")"
    half = len(terms) // 2
    return f"({added(terms[:half])} + {added(terms[half:])})"


def largest(terms: Sequence[str]) -> str:
    """Spark's greatest() wants at least two arguments."""
    return f"greatest({', '.join(['0e0', '0e0', *terms])})"
