"""The costs that a user gives, checked, and in a form that settings can be hashed and stored with."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from knndb.common.errors import UsageError
from knndb.options.declaration import amount

COST_COLUMNS = ("actual", "predicted", "cost")


class Fixed(dict[str, Any]):
    """A dictionary that nothing changes."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def costs_by_class(given: Any) -> Fixed | None:
    if given is not None and not isinstance(given, Mapping):
        raise UsageError(f"cost takes a dictionary such as {{'bad': 10}}, not {given!r}.")
    return Fixed({str(label): amount("cost", cost) for label, cost in given.items()}) if given else None


def costs_by_mistake(rows: Iterable[Mapping[str, Any]] | None) -> tuple[Fixed, ...] | None:
    """A negative cost is a gain."""
    for row in rows or ():
        if not isinstance(row["cost"], Real) or not math.isfinite(row["cost"]):
            raise UsageError(f"The cost of calling {row['actual']!r} {row['predicted']!r} must be a finite number.")
    return tuple(map(Fixed, rows)) if rows else None
