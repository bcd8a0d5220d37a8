"""A measure as a table of attributes, and as expressions over one of its rows, a query's value and an example's."""

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import nullable
from knndb.distances.expressions import Expressions, Parameters, Value
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure
from knndb.distances.score import Score
from knndb.options.local_distances import SCORE


class Formulas:
    """In the SQL, `q` is the query's value of an attribute and `x` the example's."""

    def __init__(self, measure: Measure, schema: Schema) -> None:
        self._measure, self._schema = measure, schema
        self._sql = Expressions(measure)
        self._locals = sorted(measure.terms, key=lambda local: local.slot)
        self._gaps_can_widen = not measure.skip and any(local.low is not None for local in self._locals)

    @property
    def attributes(self) -> pa.Table:
        fields = ["weight", "scale"]
        if not self._measure.skip:
            fields.append("gap")
        if self._gaps_can_widen:
            fields += ["low", "high"]
        columns = {
            "attribute": [self._attribute(local) for local in self._locals],
            "formula": [self._name(local) for local in self._locals],
        }
        numbers = {field: np.array([getattr(local, field) for local in self._locals], float) for field in fields}
        return pa.table({**columns, **{field: nullable(column) for field, column in numbers.items()}})

    @property
    def local_distances(self) -> dict[str, str]:
        """For each name in the column `formula`."""
        by_name = {self._name(local): local for local in self._locals}
        return {name: self._local_distance(local) for name, local in by_name.items()}

    @property
    def gap(self) -> str:
        ends = ("low", "high") if self._gaps_can_widen else (None, None)
        return self._sql.gap(Parameters("any", "weight", "scale", "gap", *ends), Value("q.number"))

    @property
    def term(self) -> str:
        return self._sql.weighted("weight", "local_distance", self._measure.power)

    @property
    def distance(self) -> str:
        """An aggregate of one pair's terms."""
        total = "max(term)" if self._measure.form == "largest" else "fsum(term)"
        weights_used = ["fsum(weight) FILTER (term IS NOT NULL)"] if self._measure.skip else None
        return self._sql.global_distance([total], weights_used, are_zero=("max(query_is_zero)", "max(example_is_zero)"))

    def _attribute(self, local: LocalDistance) -> str:
        return SCORE if isinstance(local, Score) else self._schema.attributes[local.slot].name

    def _name(self, local: LocalDistance) -> str:
        """Local distances of one name have the same SQL."""
        name = f"{local.kind} of words" if self._is_nominal(local) and not local.reads_lists else local.kind
        return f"{name} in {local.width} dimensions" if local.width > 1 and not local.has_fixed_coordinates else name

    def _local_distance(self, local: LocalDistance) -> str:
        parameters = Parameters(local.kind, "weight", "scale")
        return self._sql.local_distance(parameters, self._value(local, "q"), self._value(local, "x"), "listed.distance")

    def _value(self, local: LocalDistance, side: str) -> Value:
        """The views have no codes. A word does as well, since all that a code tells is which words are the same."""
        word = f"{side}.value"
        number = word if self._is_nominal(local) else f"{side}.number"
        if local.reads_lists:
            numbers = self._sql.macro("items", "without_nulls")(f"{side}_lists.numbers")
            return Value(number, bag=f"{side}_lists.bag", numbers=numbers)
        if local.has_fixed_coordinates:
            return Value(number, [f"{side}_lists.numbers[{axis + 1}]" for axis in range(local.width)])
        if self._measure.form == "cosine":
            return Value(number, [f"{side}.unit"], word)
        return Value(number, [f"{side}.coordinates[{axis + 1}]" for axis in range(local.width)], word)

    def _is_nominal(self, local: LocalDistance) -> bool:
        return not isinstance(local, Score) and self._schema.attributes[local.slot].has_codes
