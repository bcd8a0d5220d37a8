"""Looks at what a reader returns, before any meaning is given to its columns."""

from knndb.options.sources import ReadOptions
from knndb.readers import read


def sheet_of(source, expected=(), **options):
    return read(source, ReadOptions(**options), expected)


def cells(sheet):
    return {name: column.to_pylist() for name, column in zip(sheet.names, sheet.columns, strict=True)}


def cells_of(source, expected=(), **options):
    return cells(sheet_of(source, expected, **options))
