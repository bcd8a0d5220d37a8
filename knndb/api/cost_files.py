"""Reads the table that --costs names."""

from typing import Any

import numpy as np

from knndb import readers
from knndb.columns.column import Columns
from knndb.columns.profile import AmbiguityError
from knndb.common.errors import KnnError
from knndb.common.text import Names
from knndb.options.costs import COST_COLUMNS
from knndb.options.sources import ReadOptions


def read_costs(source: Any, decimal: str | None) -> list[dict[str, Any]]:
    reading = ReadOptions(decimal=decimal)
    file = Columns(readers.read(source, reading, COST_COLUMNS), reading)
    names = Names(file.sheet.names, "column", file.sheet.origin)
    actual, predicted, cost = (file.all[names[name]] for name in COST_COLUMNS)
    if not file.size:
        raise KnnError(f"{file.sheet.origin} has no costs.")
    try:
        numbers = cost.as_numbers(()).numbers
    except AmbiguityError as error:
        raise KnnError(f"{error} Or write the costs without marks for thousands.") from error
    rows = list(zip(actual.text.to_pylist(), predicted.text.to_pylist(), numbers.tolist(), strict=True))
    for number, row in enumerate(rows):
        if None in row or np.isnan(numbers[number]):
            raise KnnError(f"{file.place(number)} needs an actual class, a predicted one, and a number for the cost.")
    return [dict(zip(COST_COLUMNS, row, strict=True)) for row in rows]
