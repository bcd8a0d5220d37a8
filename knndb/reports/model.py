"""A saved model."""

from typing import Any

from knndb.common.display import cell
from knndb.prediction.model import Model
from knndb.reports import as_options
from knndb.results.named import ModelReport
from knndb.results.tables import Section, Table, table_of
from knndb.storage.models import SavedModel

_ROWS_SHOWN = 30


def describe(dataset: str, saved: SavedModel, model: Model, importances: list[dict[str, Any]]) -> ModelReport:
    attributes = table_of(importances, ("attribute", "importance", "weight"))
    scored = f"It scored {cell(saved.score)} ({saved.scored_by}) on held-out examples"
    if saved.baseline is not None:
        scored += f"; always giving one answer scores {cell(saved.baseline)}"
    sections: list[Section] = [
        f"Model {saved.name!r} of {dataset!r} predicts {saved.label}, with {as_options(saved.settings)}.",
        f"{scored}.",
    ]
    if model.adjustment is not None and model.adjustment.in_percent:
        sections.append("It adjusts labels in percent.")
    sections += ["Each attribute's share in the distance between two examples:", Table(attributes[:_ROWS_SHOWN])]
    if len(attributes) > _ROWS_SHOWN:
        sections.append(f"… and {len(attributes) - _ROWS_SHOWN:,} more; --format csv lists all.")
    return ModelReport(
        main=attributes,
        sections=sections,
        dataset=dataset,
        model=saved.name,
        task=saved.task,
        label=saved.label,
        settings=saved.settings,
        scored_by=saved.scored_by,
        score=saved.score,
        baseline=saved.baseline,
        attributes=Table(attributes),
    )
