"""What the Python API returns."""

import html
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from knndb.common import display
from knndb.common.errors import unknown

_ROWS_IN_A_GLANCE = 20


class Table:
    """Rows that convert to pandas, Polars or Arrow. Iterate for dictionaries; index by name for a column.

    `notes` are what the command line would add on standard error.
    """

    def __init__(self, arrow: pa.Table, notes: Sequence[str] = (), repeated: int = 1) -> None:
        self._arrow, self.notes, self._repeated = arrow, list(notes), repeated

    @property
    def columns(self) -> list[str]:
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
            return self._arrow.slice(range(len(self))[key], 1).to_pylist()[0]
        if key not in self.columns:
            raise unknown("column", key, self.columns)
        return self._arrow[key].to_pylist()

    def to_arrow(self) -> pa.Table:
        return self._arrow

    def to_pandas(self) -> Any:
        return self._arrow.to_pandas()

    def to_polars(self) -> Any:
        import polars

        return polars.from_arrow(self._arrow)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._arrow.__arrow_c_stream__(requested_schema)

    def lines(self, width: int = 100, most_rows: int | None = None) -> Iterator[str]:
        shown = self._arrow[:most_rows]
        yield from display.text_table(
            self.columns, [column.to_pylist() for column in shown.columns], width, self._repeated
        )
        if len(shown) < len(self):
            yield f"… and {display.count(len(self) - len(shown), 'more row')}"

    def __repr__(self) -> str:
        return "\n".join(self.lines(most_rows=_ROWS_IN_A_GLANCE))

    def _repr_html_(self) -> str:
        columns = [column.to_pylist() for column in self._arrow[:_ROWS_IN_A_GLANCE].columns]
        size = f"<p>{display.count(len(self), 'row')}</p>" * (len(self) > _ROWS_IN_A_GLANCE)
        return display.html_table(self.columns, columns) + size


class Run(Table):
    """What `classify`, `regress` or `neighbours` found. `name` is None if the run was not stored."""

    def __init__(self, arrow: pa.Table, name: str | None, settings: dict[str, Any], notes: Sequence[str]) -> None:
        super().__init__(arrow, notes)
        self.name, self.settings = name, settings


class Report(Table):
    """Several findings. As a table it is the main one; each finding is an attribute, and a key of `to_dict()`.

    `sections` are the sentences and tables that show it to a person.
    """

    def __init__(
        self, main: pa.Table, facts: Mapping[str, Any], sections: Sequence[str | Table], notes: Sequence[str] = ()
    ) -> None:
        super().__init__(main, notes)
        self._facts, self.sections = dict(facts), list(sections)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_facts", ()):
            raise AttributeError(name)
        return self._facts[name]

    def __getitem__(self, key: str | int | slice) -> Any:
        return self._facts[key] if isinstance(key, str) and key in self._facts else super().__getitem__(key)

    def to_dict(self) -> dict[str, Any]:
        return {name: list(fact) if isinstance(fact, Table) else fact for name, fact in self._facts.items()}

    def lines(self, width: int = 100, most_rows: int | None = None) -> Iterator[str]:
        return section_lines(self.sections, width, most_rows and 5 * most_rows)

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(each)}</p>" if isinstance(each, str) else each._repr_html_() for each in self.sections
        )


def section_lines(sections: Sequence[str | Table], width: int, most_rows: int | None = None) -> Iterator[str]:
    """A blank line follows each table, and comes before each heading: a sentence that ends in a colon."""
    for before, section in zip([None, *sections], sections, strict=False):
        is_heading = isinstance(section, str) and section.endswith(":")
        follows_heading = isinstance(before, str) and before.endswith(":")
        if before is not None and not follows_heading and (is_heading or Table in (type(before), type(section))):
            yield ""
        if isinstance(section, str):
            yield from textwrap.wrap(display.printable(section), width, break_on_hyphens=False)
        else:
            yield from section.lines(width, most_rows)


def table_of(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> pa.Table:
    """Keeps its columns even when there are no rows."""
    return pa.table({name: [row[name] for row in rows] for name in columns})
