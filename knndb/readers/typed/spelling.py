"""Python's values as text."""

import datetime
import math
from numbers import Real
from typing import Any


def as_text(value: Any) -> str | None:
    """Spell a value as a CSV file would, so that every source goes through one interpretation."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return None if math.isnan(value) else repr(float(value)).removesuffix(".0")
    is_pandas_gap = type(value).__name__ in ("NAType", "NaTType")
    if value is None or is_pandas_gap or (isinstance(value, Real) and value != value):
        return None
    if isinstance(value, datetime.timedelta):
        return as_text(value.total_seconds())
    return str(value)
