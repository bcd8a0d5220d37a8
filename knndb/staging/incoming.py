"""A source on its way in: what its columns mean is settled by all of it, and then its rows come in batches."""

import dataclasses
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from knndb import readers
from knndb.columns.column import Columns
from knndb.columns.parts import with_parts
from knndb.columns.rows import (
    Conversion,
    Rows,
    check_has_rows,
    settle_examples,
    settle_one_attribute,
    settle_queries,
)
from knndb.columns.schema import Attribute, Conventions, Schema
from knndb.columns.source import LocalSource
from knndb.columns.words import Words
from knndb.common.errors import UsageError
from knndb.common.resources import Resources
from knndb.common.text import Names
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.readers import Sheet

_Settled = tuple[LocalSource, Conversion]


@dataclass(frozen=True)
class Incoming:
    """Whatever is wrong with a source has been raised by now, so the batches hold no surprises."""

    schema: Schema  # with all the words that any batch adds
    size: int
    has_ids: bool
    has_labels: bool
    notes: list[str]  # what was decided for the user
    batches: Callable[[], Iterable[Rows]]  # in order, on any thread, as often as it is called before the context ends


class TypedQueries(list[Mapping[str, Any]]):
    """Unlike the rows of a file, they may leave attributes out, and may name nothing else."""

    @classmethod
    def of(cls, queries: Sequence[Mapping[str, Any]]) -> "TypedQueries":
        if not queries or not all(isinstance(query, Mapping) and query for query in queries):
            raise UsageError("`queries` takes one or more dictionaries, each with at least one value.")
        return cls(queries)


@contextmanager
def new_examples(source: Any, meaning: LoadOptions, reading: ReadOptions, resources: Resources) -> Iterator[Incoming]:
    from knndb.columns.inference import infer_schema  # a search need not wait for the rules of a first load

    def settle(file: LocalSource) -> _Settled:
        check_has_rows(file)
        return file, settle_examples(file, infer_schema(file, meaning), Words())

    sheets = readers.batches(source, reading, resources, meaning.columns_named)
    yield from _incoming(sheets, settle, reading, None, resources)


@contextmanager
def more_examples(
    source: Any, reading: ReadOptions, schema: Schema, classes: Words, resources: Resources
) -> Iterator[Incoming]:
    def settle(file: LocalSource) -> _Settled:
        return file, settle_examples(file, schema, classes)

    sheets = _later_sheets(source, reading, schema, resources, as_queries=False)
    yield from _incoming(sheets, settle, reading, schema.conventions, resources)


@contextmanager
def queries(
    source: Any, reading: ReadOptions, schema: Schema, classes: Callable[[], Words], resources: Resources
) -> Iterator[Incoming]:
    """`classes` is called only if the queries may have labels."""

    def settle(file: LocalSource) -> _Settled:
        names = Names(file.sheet.names, "column")
        may_have_labels = file.sheet.unnamed or names.get(schema.conventions.label) is not None
        stored = classes() if may_have_labels else Words()
        return settle_queries(file, schema, stored, typed_in=isinstance(source, Mapping | TypedQueries))

    sheets = _later_sheets(source, reading, schema, resources, as_queries=True)
    yield from _incoming(sheets, settle, reading, schema.conventions, resources)


@contextmanager
def reread(
    sheets: Iterable[Sheet], attribute: Attribute, conventions: Conventions, reading: ReadOptions, resources: Resources
) -> Iterator[Incoming]:
    """A stored column as values of `attribute`. There is at least one sheet, and each holds that one column."""

    def settle(file: LocalSource) -> _Settled:
        return file, settle_one_attribute(file, attribute, conventions)

    yield from _incoming(iter(sheets), settle, reading, None, resources)


def _later_sheets(
    source: Any, options: ReadOptions, schema: Schema, resources: Resources, as_queries: bool
) -> Iterator[Sheet]:
    """A source that comes after a dataset's first is prepared as that one was."""
    conventions = schema.conventions
    prepared = dataclasses.replace(options, size=conventions.image_size, grey=conventions.grey)
    sheets = readers.batches(source, prepared, resources, conventions.headings, as_queries)
    return (with_parts(sheet, schema) for sheet in sheets)


def _incoming(
    sheets: Iterator[Sheet],
    settle: Callable[[LocalSource], _Settled],
    reading: ReadOptions,
    usual: Conventions | None,
    resources: Resources,
) -> Iterator[Incoming]:
    """Yields once, as the body of a context manager does."""
    opening = deque(itertools.islice(sheets, 2))
    if len(opening) == 1:
        yield _converted_at_once(*settle(Columns(opening.pop(), reading, usual)))
        return
    from knndb.staging.staged import staged  # a small source need not wait for these imports

    with staged(_handed_over(opening, sheets), reading, usual, resources) as file:
        rows, conversion = settle(file)
        file.finish_profiling()
        yield _described(conversion, rows.size, lambda: map(conversion.convert, rows.batches()))


def _handed_over(opening: deque[Sheet], rest: Iterator[Sheet]) -> Iterator[Sheet]:
    """Keeps none of the sheets alive."""
    while opening:
        yield opening.popleft()
    yield from rest


def _converted_at_once(file: LocalSource, conversion: Conversion) -> Incoming:
    (rows,) = map(conversion.convert, file.batches())
    return _described(conversion, len(rows), lambda: [rows])


def _described(conversion: Conversion, size: int, batches: Callable[[], Iterable[Rows]]) -> Incoming:
    has_ids = conversion.id_position is not None
    has_labels = conversion.label is not None
    return Incoming(conversion.schema, size, has_ids, has_labels, conversion.sheet.notes, batches)
