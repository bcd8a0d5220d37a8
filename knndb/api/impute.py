"""`impute`."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from knndb.api import answering
from knndb.api.running import check_run_name
from knndb.api.searching import Search, searching
from knndb.api.workspace import Workspace
from knndb.columns.rows import Rows
from knndb.columns.schema import Schema
from knndb.common.arrays import Floats
from knndb.common.display import count
from knndb.common.spool import Spool
from knndb.datasets import export
from knndb.examples.batch import Examples
from knndb.examples.stored import StoredTraining
from knndb.options.commands import Impute
from knndb.prediction import imputation
from knndb.prediction.model import Model
from knndb.prediction.tasks import NEIGHBOURS
from knndb.results.tables import Run
from knndb.runs.records import Origin
from knndb.runs.saving import RunWriter
from knndb.search import finder
from knndb.search.queries import Queries


class _Batch(NamedTuple):
    queries: Queries
    printed: Callable[[Floats], pa.Table]  # its rows, given their cells with the gaps filled


class _Source(NamedTuple):
    batches: Callable[[], Iterator[_Batch]]
    notes: list[str]


def impute(workspace: Workspace, call: Impute) -> Run:
    needs_all = "`impute` without a file" if call.source is None else None
    with searching(workspace, call, call.is_stored, needs_all) as search:
        check_run_name(search, call)
        store, compared, model = search.training.store, _fillable(search.training.schema), search.fit(NEIGHBOURS)
        with _source(search, call) as source, store.transaction(), Spool(store.resources.result_bytes) as results:
            gaps = sum(_count_gaps(batch.queries.cells, compared) for batch in source.batches())
            finder.check_count(gaps * (search.settings.k or 0))
            writer = RunWriter(store, search.training.dataset, call.run, Origin()) if call.is_stored and gaps else None
            left = 0
            for batch in source.batches():
                cells = _filled(search, model, batch.queries, writer)
                left += _count_gaps(cells, compared)
                results.add(batch.printed(cells))
            table = results.joined()
    name = None if writer is None else writer.name
    return Run(table, name, dataclasses.asdict(search.settings), [*source.notes, _summary(gaps, left)])


def _fillable(schema: Schema) -> list[int]:
    """A neighbour's text, place or embedding would be no guess at one's own."""
    return [slot for slot in schema.compared if schema.attributes[slot].type not in ("text", "location", "vector")]


def _count_gaps(cells: Floats, slots: list[int]) -> int:
    return int(np.isnan(cells[:, slots]).sum())


def _filled(search: Search, model: Model, queries: Queries, writer: RunWriter | None) -> Floats:
    """Each gap is filled from the row as it came, so that no guess rests on another."""
    cells = queries.cells.copy()
    for slot in _fillable(search.training.schema):
        lacking = np.flatnonzero(np.isnan(queries.cells[:, slot]))
        for part in answering.in_parts(search, queries.take(lacking)) if len(lacking) else ():
            rows, lacking = np.split(lacking, [len(part)])
            cells[rows, slot], answer = imputation.fill(search.engine, model, part, slot)
            if writer is not None:
                writer.add(answer)
    return cells


def _summary(gaps: int, left: int) -> str:
    if not gaps:
        return "No compared attribute has a gap to fill."
    if not left:
        return f"Filled {count(gaps, 'gap')}."
    return f"Filled {gaps - left:,} of {count(gaps, 'gap')}. The others have no neighbour with a value."


@contextmanager
def _source(search: Search, call: Impute) -> Iterator[_Source]:
    training = search.training
    if call.source is None:
        yield _Source(lambda: (_of_examples(training, batch) for batch in training.batches()), [])
        return
    with answering.reading(search, call.source) as asked:
        yield _Source(lambda: map(_of_file, asked.batches()), asked.notes)


def _of_examples(training: StoredTraining, examples: Examples) -> _Batch:
    def printed(cells: Floats) -> pa.Table:
        return export.part(training, dataclasses.replace(examples, cells=cells), with_ids=False)

    return _Batch(Queries.of(training, examples, leave_out=False), printed)


def _of_file(rows: Rows) -> _Batch:
    return _Batch(Queries.from_rows(rows), functools.partial(_file_rows, rows))


def _file_rows(rows: Rows, cells: Floats) -> pa.Table:
    """Other columns stay as they were written. A compared attribute that one typed-in query lacks comes last."""
    attributes, no_texts = rows.schema.attributes, pa.nulls(len(rows), pa.large_string())
    unprinted = {}
    for slot in _fillable(rows.schema):
        texts = rows.texts[slot]
        unprinted[slot] = export.typed(attributes[slot], no_texts if texts is None else texts, cells[:, slot])
    columns = {}
    for column in rows.file_columns():
        columns[column.name] = unprinted.pop(column.slot) if column.slot in unprinted else column.written
    columns.update({attributes[slot].name: values for slot, values in unprinted.items()})
    return export.with_vectors_as_lists(pa.table(columns), rows.schema, cells)
