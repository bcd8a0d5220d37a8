"""Exact k-nearest-neighbour classification and regression on mixed-type tables, inside DuckDB.

>>> import knndb
>>> with knndb.open(":memory:") as db:
...     _ = db.load("fruit", [{"grams": 150, "kind": "apple"}, {"grams": 8, "kind": "cherry"}], label="kind")
...     db.classify("fruit", query={"grams": 120}, k=1)["prediction"]
['apple']
"""

import importlib
from typing import TYPE_CHECKING, Any

from knndb.common.errors import KnnError, UsageError

if TYPE_CHECKING:
    from knndb.api.database import Database
    from knndb.api.database import Database as open
    from knndb.results.named import (
        ClassificationReport,
        DatasetReport,
        DiffReport,
        ExplanationReport,
        ModelReport,
        OutcomesReport,
        PrototypesReport,
        RegressionReport,
        RelabelReport,
        RunReport,
        TuningReport,
    )
    from knndb.results.tables import Report, Run, Table

__all__ = [
    "ClassificationReport",
    "Database",
    "DatasetReport",
    "DiffReport",
    "ExplanationReport",
    "KnnError",
    "ModelReport",
    "OutcomesReport",
    "PrototypesReport",
    "RegressionReport",
    "RelabelReport",
    "Report",
    "Run",
    "RunReport",
    "Table",
    "TuningReport",
    "UsageError",
    "open",
]


def __getattr__(name: str) -> Any:
    """Import the engine on first use, so that `knndb --help` does not wait for it."""
    if name in ("open", "Database"):
        return importlib.import_module("knndb.api.database").Database
    if name in ("Report", "Run", "Table"):
        return getattr(importlib.import_module("knndb.results.tables"), name)
    if name in __all__:
        return getattr(importlib.import_module("knndb.results.named"), name)
    raise AttributeError(f"module 'knndb' has no attribute {name!r}")
