"""The terms that a search adds up to a distance, as SQL over a column for each attribute.

`q` is a query. `x` is an example or, in a floor, a box: no example in the box is nearer than its floor.
"""

from dataclasses import dataclass
from typing import Protocol

from knndb.distances.expressions import Expressions, Operand, Value, added
from knndb.distances.local.base import LocalDistance
from knndb.search.packing import Packing


class Term(Protocol):
    def exact(self) -> str: ...

    def floor(self) -> str | None:
        """None if a box tells nothing about it."""

    def weight_used(self) -> Operand:
        """The weight of its attributes that both sides have a value for."""


@dataclass(frozen=True)
class AttributeTerm:
    sql: Expressions
    local: LocalDistance
    has_gaps: bool
    packing: Packing | None  # if its floor comes from bits

    def exact(self) -> str:
        listed = f"a{self.local.name}_table.distance"
        return self.sql.term(self.local, self._value("q"), self._value("x"), listed, self.has_gaps)

    def floor(self) -> str | None:
        if self.local.floor is None:
            return None
        sql, local, query, box = self.sql, self.local, self._value("q"), self._value("x")
        floor = added(_packed_mismatches(sql, self.packing)) if self.packing else sql.floor(local, query, box)
        if self.has_gaps:
            with_gaps = sql.macro("search/terms", "floor_with_gaps")
            floor = with_gaps(floor, sql.gap(local, query), query.coordinate, box.coordinate)
        return sql.weighted(local.weight, floor, sql.measure.power)

    def weight_used(self) -> Operand:
        if not self.has_gaps:
            return self.local.weight
        return self.sql.weight_used(self.local, self._value("q"), self._value("x"))

    def _value(self, side: str) -> Value:
        number = f"{side}.a{self.local.name}"
        coordinates = [f"{side}.{column}" for column in self.sql.measure.columns(self.local)]
        return Value(number, coordinates, word=f"{number}_word")


@dataclass(frozen=True)
class PairedTerm:
    """The term of an attribute whose local distance lists.py has had worked out for each pair."""

    sql: Expressions
    local: LocalDistance
    has_gaps: bool

    def exact(self) -> str:
        return self.sql.term_of(self.local, self._distance.number, self._distance, self.has_gaps)

    def floor(self) -> str | None:
        return None

    def weight_used(self) -> Operand:
        return self.sql.weight_used(self.local, self._distance, self._distance)

    @property
    def _distance(self) -> Value:
        return Value(f"q.d{self.local.slot}")


@dataclass(frozen=True)
class MismatchCount:
    """Stands for the terms of several attributes of one weight, each of them 0 or 1 whatever the power."""

    sql: Expressions
    locals: list[LocalDistance]
    packing: Packing | None  # a scan has none, so that it owes nothing to the index

    def exact(self) -> str:
        if self.packing is None:
            mismatch = self.sql.macro("search/terms", "mismatch")
            columns = [f"a{local.slot}" for local in self.locals]
            return self._weighted([mismatch(self._overlap(column, column)) for column in columns])
        rare_match = self.sql.macro("search/terms", "rare_match")
        rare_matches = [rare_match(self._overlap(f"{column}_rare", column)) for column in self.packing.rare]
        return self._weighted(_packed_mismatches(self.sql, self.packing) + rare_matches)

    def floor(self) -> str | None:
        """It holds for the examples that share no rare value with the query. sql/search/shared.sql finds the rest."""
        return self._weighted(_packed_mismatches(self.sql, self.packing)) if self.packing else None

    def weight_used(self) -> Operand:
        return self.locals[0].weight * len(self.locals)

    def _overlap(self, query_column: str, example_column: str) -> str:
        return self.sql.local_distance(self.locals[0], Value(f"q.{query_column}"), Value(f"x.{example_column}"))

    def _weighted(self, counts: list[str]) -> str:
        count = added(counts)
        if self.sql.measure.form == "largest":
            count = f"sign({count})"
        return self.sql.weighted(self.locals[0].weight, count)


class WideTotal:
    """Stands for the terms of wide data's like attributes, which wide.py has had added up for each pair."""

    def exact(self) -> str:
        return "q.wide_total"

    def floor(self) -> str | None:
        return None

    def weight_used(self) -> Operand:
        return "q.wide_weight"


def _packed_mismatches(sql: Expressions, packing: Packing) -> list[str]:
    common_mismatches = sql.macro("search/terms", "common_mismatches")
    counts = [common_mismatches(f"q.{own}", f"x.{indexed}") for own, indexed in packing.bit_columns]
    if packing.uncommon:
        counts.append(f"q.{packing.uncommon}")
    return counts
