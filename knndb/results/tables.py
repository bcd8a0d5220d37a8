"""The three kinds of result: rows, a run, and a report of several findings."""

import dataclasses
import html
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from typing import Any, TypeVar, dataclass_transform

import pyarrow as pa

from knndb.common import display
from knndb.common.errors import unknown

T = TypeVar("T")

_ROWS_IN_A_GLANCE = 20
_LONGER_IN_A_REPORT = 5  # its tables are cut short already


class Table:
    """Rows that convert to pandas, Polars or Arrow. Iterate for dictionaries; index by name for a column.

    A number gives one row, and a slice gives a `Table`.

    Attributes:
        notes: What the command line would add on standard error.
    """

    notes: list[str]

    def __init__(self, arrow: pa.Table, notes: Sequence[str] = (), repeated: int = 1) -> None:
        """A table that is too wide to show goes on below, after its first `repeated` columns again."""
        self._arrow = arrow
        self._repeated = repeated
        self.notes = list(notes)

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return list(self._arrow.column_names)

    def __len__(self) -> int:
        return len(self._arrow)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self._arrow.to_batches(10_000):
            yield from batch.to_pylist()

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, slice):
            rows = pa.array(range(len(self))[key], pa.int64())
            return Table(self._arrow.take(rows), self.notes, self._repeated)
        if not isinstance(key, str):
            position = range(len(self))[key]
            return self._arrow.slice(position, 1).to_pylist()[0]
        if key not in self.columns:
            raise unknown("column", key, self.columns)
        return self._arrow[key].to_pylist()

    def to_arrow(self) -> pa.Table:
        """The rows as an Arrow table, without a copy."""
        return self._arrow

    def to_pandas(self) -> Any:
        """The rows as a pandas DataFrame."""
        return self._arrow.to_pandas()

    def to_polars(self) -> Any:
        """The rows as a Polars DataFrame."""
        import polars

        return polars.from_arrow(self._arrow)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._arrow.__arrow_c_stream__(requested_schema)

    def lines(self, width: int = 100, most_rows: int | None = None) -> Iterator[str]:
        """The text that a terminal shows, a line at a time."""
        shown = self._arrow[:most_rows]
        columns = [column.to_pylist() for column in shown.columns]
        yield from display.text_table(self.columns, columns, width, self._repeated)
        if len(shown) < len(self):
            yield f"… and {display.count(len(self) - len(shown), 'more row')}"

    def __repr__(self) -> str:
        return "\n".join(self.lines(most_rows=_ROWS_IN_A_GLANCE))

    def _repr_html_(self) -> str:
        columns = [column.to_pylist() for column in self._arrow[:_ROWS_IN_A_GLANCE].columns]
        markup = display.html_table(self.columns, columns)
        if len(self) > _ROWS_IN_A_GLANCE:
            markup += f"<p>{display.count(len(self), 'row')}</p>"
        return markup


class Run(Table):
    """What `classify`, `regress`, `neighbours` or `impute` found.

    Attributes:
        name: The name that it is stored under, or None if it was not stored.
        settings: Every search option, as it was used.
        sql: With `show_sql=True`, the SELECT, in place of any rows. It is also what `print` shows.
    """

    name: str | None
    settings: dict[str, Any]
    sql: str | None

    def __init__(
        self, arrow: pa.Table, name: str | None, settings: dict[str, Any], notes: Sequence[str], sql: str | None = None
    ) -> None:
        super().__init__(arrow, notes)
        self.name = name
        self.settings = settings
        self.sql = sql

    def __str__(self) -> str:
        return self.sql or super().__str__()


Section = str | Table


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def findings(cls: type[T]) -> type[T]:
    """Declares a report's fields, and leaves it to be shown and compared as a table is."""
    return dataclass(kw_only=True, repr=False, eq=False)(cls)


@findings
class Report(Table):
    """Several findings. As a table it is the main one; each finding is an attribute, and a key of `to_dict()`.

    Attributes:
        sections: The sentences and tables that show it to a person.
        notes: What the command line would add on standard error.
    """

    main: InitVar[pa.Table]
    sections: list[Section]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self, main: pa.Table) -> None:
        super().__init__(main, self.notes)

    def _findings(self) -> dict[str, Any]:
        names = [each.name for each in dataclasses.fields(self) if each.name not in ("sections", "notes")]
        return {name: getattr(self, name) for name in names}

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, str) and key in self._findings():
            return getattr(self, key)
        return super().__getitem__(key)

    def to_dict(self) -> dict[str, Any]:
        """The findings as `--format json` prints them, with each table as a list of rows."""
        return {name: list(value) if isinstance(value, Table) else value for name, value in self._findings().items()}

    def lines(self, width: int = 100, most_rows: int | None = None) -> Iterator[str]:
        """The text that a terminal shows, a line at a time."""
        if most_rows is not None:
            most_rows *= _LONGER_IN_A_REPORT
        return section_lines(self.sections, width, most_rows)

    def _repr_html_(self) -> str:
        return "".join(map(_as_html, self.sections))


def _as_html(section: Section) -> str:
    return f"<p>{html.escape(section)}</p>" if isinstance(section, str) else section._repr_html_()


def section_lines(sections: Sequence[Section], width: int, most_rows: int | None = None) -> Iterator[str]:
    for before, section in zip([None, *sections], sections, strict=False):
        if before is not None and _are_set_apart(before, section):
            yield ""
        if isinstance(section, str):
            yield from textwrap.wrap(display.printable(section), width, break_on_hyphens=False)
        else:
            yield from section.lines(width, most_rows)


def _are_set_apart(first: Section, second: Section) -> bool:
    """A blank line goes around a table and before a heading, but never after a heading."""
    if _is_heading(first):
        return False
    return _is_heading(second) or isinstance(first, Table) or isinstance(second, Table)


def _is_heading(section: Section) -> bool:
    return isinstance(section, str) and section.endswith(":")


def table_of(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> pa.Table:
    """Keeps its columns even when there are no rows."""
    return pa.table({name: [row[name] for row in rows] for name in columns})
