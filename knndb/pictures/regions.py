"""Searches a grid over two attributes, to show where each class wins."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Attribute, Schema
from knndb.common.arrays import Floats, floats, spread_sample, whole
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.examples.batch import Examples
from knndb.examples.training import Training
from knndb.options.local_distances import WITH_LISTS
from knndb.options.settings import Settings
from knndb.prediction import weighting
from knndb.prediction.model import Answer, Model, fit
from knndb.prediction.tasks import CLASSIFY, NEIGHBOURS, REGRESS, Task
from knndb.reports import classes_by_size
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage.weights import Recipe, WeightSet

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


def decision_regions(
    engine: Engine,
    training: Training,
    task: Task,
    settings: Settings,
    weights: WeightSet,
    names: tuple[str | None, str | None],
    query: Queries | None,
) -> Plane:
    """Answer every point of a grid, and the query, by two attributes alone."""
    slots = _axes(engine, training, task, names)
    weights = WeightSet(learned=_only_of(slots, training.schema, weights.values))
    schema = training.schema if query is None else query.schema
    attributes = [schema.attributes[slot] for slot in slots]
    if query is not None and np.isnan(query.cells[0, slots]).any():
        raise KnnError(f"To be drawn, the query needs values for {attributes[0].name!r} and {attributes[1].name!r}.")
    if task is CLASSIFY and not training.labelled:
        task = NEIGHBOURS

    in_draw_order = np.argsort(training.examples.draws)
    shown = training.examples.take(in_draw_order[spread_sample(training.size, _MOST_POINTS)])
    xs, ys = (_ticks(schema.attributes[slot], slot, shown, query) for slot in slots)
    points = _grid_points(schema, slots, xs, ys, query)
    grid = asked = from_query = None
    model = fit(task, training, settings, weights)
    if task.predicts:
        grid = model.predict(engine, points)
    if query is not None:
        asked = model.predict(engine, query)
        from_query = _distances_to(engine, model, points, query)
    return Plane(
        slots=slots,
        attributes=attributes,
        label=training.schema.conventions.label,
        xs=xs,
        ys=ys,
        examples=shown,
        size=training.size,
        classes=classes_by_size(training)["label"].to_pylist(),
        grid=grid,
        asked=asked,
        from_query=from_query,
    )


def _axes(engine: Engine, training: Training, task: Task, names: tuple[str | None, str | None]) -> list[int]:
    """The slots of the two attributes: those named, or else the most telling."""
    schema = training.schema
    given = [None if name is None else schema.slots[name] for name in names]
    spare: Iterator[int] = iter(())
    if None in given:
        spare = (slot for slot in _most_telling_first(engine, training, task) if slot not in given)
    slots = [next(spare, None) if slot is None else slot for slot in given]
    drawable = {slot for slot in _with_an_axis(schema) if schema.attributes[slot].missing < training.size}
    chosen = [slot for slot in slots if slot in drawable]
    if len(set(chosen)) < 2:
        raise KnnError(
            "A plot needs two different compared attributes that are numbers or categories. Name them with -x and -y."
        )
    for slot in chosen:
        attribute = schema.attributes[slot]
        if len(attribute.words) > _MOST_WORDS:
            raise KnnError(f"{attribute.name!r} has over {_MOST_WORDS} values, too many for an axis. Choose another.")
    return chosen


def _most_telling_first(engine: Engine, training: Training, task: Task) -> list[int]:
    """The compared attributes by how much they tell about the label, numbers before words."""
    telling = {}
    if training.labelled:
        with contextlib.suppress(weighting.NothingLearnedError):
            telling = weighting.learn(engine, training, Recipe("mutual-info", task is REGRESS))

    def order(slot: int) -> tuple[bool, float]:
        attribute = training.schema.attributes[slot]
        return attribute.has_words, -telling.get(attribute.name, 0)

    return sorted(_with_an_axis(training.schema), key=order)


def _with_an_axis(schema: Schema) -> list[int]:
    return [slot for slot in schema.compared if schema.attributes[slot].type not in WITH_LISTS]


def _only_of(slots: list[int], schema: Schema, weights: Mapping[str, float]) -> dict[str, float]:
    """The same weights for these attributes, and 0 for all the others."""
    names = [fold(attribute.name) for attribute in schema.attributes]
    left_out = {name: 0.0 for slot, name in enumerate(names) if slot not in slots}
    return {**weights, **left_out}


def _ticks(attribute: Attribute, slot: int, shown: Examples, query: Queries | None) -> Floats:
    if attribute.has_words:
        return np.arange(len(attribute.words), dtype=float)
    column = shown.cells[:, slot]
    values = column[~np.isnan(column)].tolist() or [attribute.summary.low]
    if query is not None:
        values.append(query.cells[0, slot])
    low, high = min(values), max(values)
    margin = _MARGIN * (high - low) if high > low else 0.5
    return np.linspace(low - margin, high + margin, _STEPS)


def _grid_points(schema: Schema, slots: list[int], xs: Floats, ys: Floats, query: Queries | None) -> Queries:
    """A query for each point. Its other values are the query's, which a condition may look at."""
    size = len(xs) * len(ys)
    cells = np.full((size, len(schema.attributes)), np.nan)
    if query is not None:
        cells[:] = query.cells
    cells[:, slots] = np.column_stack([each.ravel() for each in np.meshgrid(xs, ys)])
    nothing = pa.nulls(size, pa.large_string())
    return Queries(schema, cells, nothing, np.full(size, np.nan), lambda: nothing)


def _distances_to(engine: Engine, drawn: Model, points: Queries, query: Queries) -> Floats:
    one = np.zeros(1, np.int32)
    alone = drawn.training.with_examples(Examples(one, query.cells, query.labels, query.targets, one))
    model = Model(NEIGHBOURS, alone, drawn.settings.for_voteless_search(1), drawn.weights, drawn.measure, None)
    found = model.search(engine, points).outcome.neighbours
    return floats(whole(found.sort_by("query")["distance"]))
