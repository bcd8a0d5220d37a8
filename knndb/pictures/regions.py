"""Searches a grid over two attributes, to show where each class wins."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, floats, spread_sample, whole
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.examples.batch import Examples
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction import weighting
from knndb.prediction.answer import Answer, answer
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage.weights import Recipe

_STEPS = 200
_MARGIN = 0.06
_MOST_POINTS = 3000
_MOST_WORDS = 40


@dataclass(frozen=True)
class Plane:
    """Each grid has a row for each of `ys` and a column for each of `xs`, flattened."""

    slots: list[int]
    attributes: list[Attribute]
    label: str | None
    xs: Floats
    ys: Floats
    examples: Examples  # a sample, if there are many
    size: int
    classes: list[str]  # largest first
    grid: Answer | None
    asked: Answer | None
    from_query: Floats | None  # the distance from the query at each point of the grid


def survey(
    engine: Engine,
    training: Training,
    settings: Settings,
    weights: Mapping[str, float],
    names: tuple[str | None, str | None],
    query: Queries | None,
    regress: bool,
) -> Plane:
    slots, attributes = _axes(engine, training, names, regress), training.schema.attributes
    weights = {
        fold(each.name): weights.get(fold(each.name), 1) * (slot in slots) for slot, each in enumerate(attributes)
    }
    if query is not None and np.isnan(query.cells[0, slots]).any():
        raise KnnError(
            f"To be drawn, the query needs values for {attributes[slots[0]].name!r} and {attributes[slots[1]].name!r}."
        )
    shown = training.examples.take(np.argsort(training.examples.draws)[spread_sample(training.size, _MOST_POINTS)])
    xs, ys = (_ticks(training, shown, slot, query) for slot in slots)
    cells = (
        np.full((len(xs) * len(ys), len(attributes)), np.nan)
        if query is None
        else np.repeat(query.cells, len(xs) * len(ys), axis=0)
    )
    cells[:, slots] = np.column_stack([each.ravel() for each in np.meshgrid(xs, ys)])
    schema = training.schema if query is None else query.schema
    nothing = pa.nulls(len(cells), pa.large_string())
    points = Queries(schema, cells, nothing, np.full(len(cells), np.nan), lambda: nothing)
    task = "regress" if regress else "classify" if training.labelled else "neighbours"
    grid = None if task == "neighbours" else answer(engine, training, task, settings, weights, points)
    asked = from_query = None
    if query is not None:
        asked = answer(engine, training, task, settings, weights, query)
        from_query = _distances_to(engine, training, settings, weights, points, query)
    classes = training.classes.sort_by([("size", "descending"), ("label", "ascending")])["label"].to_pylist()
    label = training.schema.conventions.label
    return Plane(
        slots,
        [schema.attributes[slot] for slot in slots],
        label,
        xs,
        ys,
        shown,
        training.size,
        classes,
        grid,
        asked,
        from_query,
    )


def _axes(engine: Engine, training: Training, names: tuple[str | None, str | None], regress: bool) -> list[int]:
    """By default the attributes that tell most about the label, numbers before words."""
    schema, telling = training.schema, {}
    given = [None if name is None else schema.slots[name] for name in names]
    if None in given and training.labelled:
        with contextlib.suppress(weighting.NothingLearnedError):
            telling = weighting.learn(engine, training, Recipe("mutual-info", regress))
    others = sorted(
        (slot for slot in schema.compared if slot not in given),
        key=lambda slot: (schema.attributes[slot].has_words, -telling.get(schema.attributes[slot].name, 0)),
    )
    slots = [others.pop(0) if slot is None and others else slot for slot in given]
    chosen = [
        slot
        for slot in slots
        if slot is not None and slot in schema.compared and schema.attributes[slot].missing < training.size
    ]
    if len(set(chosen)) < 2:
        raise KnnError("A plot needs two different compared attributes. Name them with -x and -y.")
    for attribute in (schema.attributes[slot] for slot in chosen):
        if len(attribute.words) > _MOST_WORDS:
            raise KnnError(f"{attribute.name!r} has over {_MOST_WORDS} values, too many for an axis. Choose another.")
    return chosen


def _ticks(training: Training, shown: Examples, slot: int, query: Queries | None) -> Floats:
    attribute = (training.schema if query is None else query.schema).attributes[slot]
    if attribute.has_words:
        return np.arange(len(attribute.words), dtype=float)
    drawn = shown.cells[~np.isnan(shown.cells[:, slot]), slot]
    ends = [*(drawn if len(drawn) else [attribute.summary.low]), *([] if query is None else [query.cells[0, slot]])]
    margin = _MARGIN * (max(ends) - min(ends)) or 0.5
    return np.linspace(min(ends) - margin, max(ends) + margin, _STEPS)


def _distances_to(
    engine: Engine,
    training: Training,
    settings: Settings,
    weights: Mapping[str, float],
    points: Queries,
    query: Queries,
) -> Floats:
    one = np.zeros(1, np.int32)
    alone = training.stand_ins(Examples(one, query.cells, query.labels, query.targets, one))
    found = answer(engine, alone, "neighbours", settings.for_voteless_search(1), weights, points).outcome.ballots
    return floats(whole(found.sort_by("query")["distance"]))
