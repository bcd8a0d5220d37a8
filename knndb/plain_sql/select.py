"""Fills in sql/plain/select.sql for one search."""

import dataclasses

import numpy as np
import pyarrow as pa

from knndb.common.arrays import nullable
from knndb.common.errors import KnnError, UsageError
from knndb.decisions.policy import ClassPolicy, Policy
from knndb.distances.learned import curves_of, vocabularies_of
from knndb.examples.stored import StoredTraining
from knndb.plain_sql import literals, tables
from knndb.plain_sql.formulas import Formulas
from knndb.prediction.model import Answer, members_request, request_for
from knndb.search.condition import Condition, comparable_ids, translate
from knndb.search.queries import Queries
from knndb.storage import templates

MOST_QUERIES = 10_000
_MOST_ROWS_OF_VALUES = 200_000


def check_query_count(count: int) -> None:
    if count > MOST_QUERIES:
        raise KnnError(
            f"The SELECT would list all {count:,} queries, and the limit is {MOST_QUERIES:,}. "
            "A few queries show the method as well."
        )


def written(
    training: StoredTraining, search: Answer, queries: Queries, policy: Policy | None, outdated_run: str | None = None
) -> str:
    """A SELECT that answers the queries with the settings, measure and prototypes of `search`.

    `outdated_run` names the run to read the examples from, if the views no longer show `training`.
    """
    settings, active = search.settings, search.measure.active
    if search.adjustment is not None and not search.adjustment.effects.parts:  # no attribute moves the label
        settings = settings.but(adjust=False)
    prototypes = _prototypes(search)
    source = "prototypes" if prototypes is not None else "run" if outdated_run else "dataset"
    condition = None
    if settings.where is not None and source != "run":
        condition = translate(settings.where, search.searched, queries, for_spark=False)
    learned = curves_of(search.measure, search.adjustment)
    slots = sorted({*search.measure.slots, *(slot for _, slot, _ in learned), *(condition.slots if condition else ())})
    weight_slots = [] if training.schema.example_weight_slot is None else [training.schema.example_weight_slot]
    _check_size("the queries' values", len(queries) * len(slots))

    formulas = Formulas(search.measure, training.schema)
    given = {
        "attributes": formulas.attributes,
        "queries": _queries(search, queries, condition),
        "query_values": tables.attribute_values(training, "query", queries, slots),
        "coordinates": tables.coordinates(training, active, [queries] if prototypes is None else [queries, prototypes]),
        "curves": tables.curves(training.schema, learned),
        "codes": tables.codes(training.schema, learned),
        "types": tables.types(training.schema, slots),
        "parts": tables.parts(training.schema, slots),
        "vocabularies": tables.vocabularies(training.schema, vocabularies_of(search.measure, search.adjustment)),
        "listed": tables.listed(training, active),
        "classes": training.classes.select(["label", "size"]) if outdated_run else None,
    }
    by_cost = policy if isinstance(policy, ClassPolicy) and settings.weighs_costs else None
    if by_cost is not None:
        by_cost = dataclasses.replace(by_cost, settings=settings.but(coverage=None))
        given["class_terms"] = by_cost.terms
        given["surcharges"] = by_cost.costs.surcharges(by_cost.classes) if by_cost.costs.listed else None
    if prototypes is None:
        given["spellings"] = tables.spellings(training, slots)
    else:
        given["examples"] = _prototype_examples(search, prototypes)
        given["example_values"] = tables.attribute_values(training, "example", prototypes, slots + weight_slots)
    present = {name: table for name, table in given.items() if table is not None}
    for name, table in present.items():
        _check_size(f"the {name.replace('_', ' ')}", len(table))

    return templates.render(
        "plain/select",
        task=search.task.name,
        settings=settings.but(coverage=None),
        policy=by_cost,
        request=request_for(settings, search.task),
        members_request=members_request(settings),
        measure=search.measure,
        adjustment=search.adjustment,
        formulas=formulas,
        schema=training.schema,
        condition=condition,
        source=source,
        dataset=training.dataset.name,
        run=outdated_run,
        tables=present,
        ids_are_numbers=_has_numbered_ids(present["queries"]),
        literal=literals.literal,
        values=literals.values,
    )


def _check_size(what: str, rows: int) -> None:
    if rows > _MOST_ROWS_OF_VALUES:
        raise KnnError(
            f"The SELECT would list {rows:,} rows for {what}, and the limit is {_MOST_ROWS_OF_VALUES:,}. "
            "Use fewer queries or attributes, or options that list less than --scale rank and --vdm do."
        )


def _prototypes(search: Answer) -> Queries | None:
    """They are written out just as queries are. A centroid goes by its label."""
    if search.settings.prototypes is None:
        return None
    examples = search.searched.examples
    names = examples.labels if search.settings.prototypes == "centroid" else search.searched.names(examples.keys)
    return Queries(search.searched.schema, examples.cells, examples.labels, examples.targets, lambda: names)


def _prototype_examples(search: Answer, prototypes: Queries) -> pa.Table:
    columns = {
        "example": prototypes.names(),
        "label": prototypes.labels,
        "target": nullable(prototypes.targets),
        "draw": search.searched.examples.draws,
    }
    return pa.table(columns)


def _queries(search: Answer, queries: Queries, condition: Condition | None) -> pa.Table:
    """A condition can read a query's label and id, too."""
    columns = {"position": np.arange(1, len(queries) + 1), "query": queries.names()}
    if condition is not None:
        columns.update(label=queries.labels, target=nullable(queries.targets))
    if condition is not None and condition.uses_ids:
        if search.settings.prototypes == "centroid":
            raise UsageError("Centroids have no ids for --where to use.")
        _, columns["id"] = comparable_ids(search.searched.names(search.searched.examples.keys), queries.names())
    return pa.table(columns)


def _has_numbered_ids(queries: pa.Table) -> bool:
    return "id" in queries.column_names and pa.types.is_integer(queries["id"].type)
