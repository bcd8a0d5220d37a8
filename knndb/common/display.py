"""Lays tables out for people: as aligned text and as HTML."""

import html
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_GAP = "  "
_NARROWEST_TEXT = 19  # a timestamp


def printable(text: str) -> str:
    """Users' text must not move the cursor or recolour a terminal."""
    return _CONTROLS.sub(lambda control: control[0].encode("unicode_escape").decode(), text)


def cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, float):
        return printable(str(value))
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.4g}"
    return f"{value:.{4 if abs(value) < 100 else 2}f}".rstrip("0").removesuffix(".")


def text_table(names: Sequence[str], columns: Sequence[list[Any]], width: int, repeated: int = 1) -> Iterator[str]:
    """Columns that do not fit go on below, after the first `repeated` ones again."""
    from rich.cells import cell_len, set_cell_size

    texts = [[printable(name), *_column_cells(column)] for name, column in zip(names, columns, strict=True)]
    is_number = [
        any(isinstance(value, int | float) and not isinstance(value, bool) for value in column) for column in columns
    ]
    widths = _fitted([max(map(cell_len, column)) for column in texts], is_number, width)

    def padded(text: str, at: int) -> str:
        room = widths[at] - cell_len(text)
        if room < 0:
            return set_cell_size(text, widths[at] - 1) + "…"
        return " " * room + text if is_number[at] else text + " " * room

    for number, panel in enumerate(_panels(widths, width, repeated)):
        lines = [_GAP.join(padded(texts[at][row], at) for at in panel).rstrip() for row in range(len(texts[0]))]
        yield from [""] * (number > 0)
        yield from [lines[0], _GAP.join("─" * widths[at] for at in panel), *lines[1:]]


def _column_cells(column: list[Any]) -> list[str]:
    """Floats get the same number of decimals down a column, so that their points line up."""
    cells = [cell(value) for value in column]
    plain = [at for at, value in enumerate(column) if isinstance(value, float) and re.fullmatch(r"-?[\d.]+", cells[at])]
    decimals = min(4, max((len(cells[at].partition(".")[2]) for at in plain), default=0))
    for at in plain:
        cells[at] = f"{column[at]:.{decimals}f}"
    return cells


def _fitted(widths: list[int], is_number: list[bool], room: int) -> list[int]:
    """Shorten the longest texts, if that is enough to fit the table on one panel."""
    for most in range(room, _NARROWEST_TEXT - 1, -1):
        cut = [each if number else min(each, most) for each, number in zip(widths, is_number, strict=True)]
        if sum(cut) + len(_GAP) * (len(cut) - 1) <= room:
            return cut
    return [min(each, max(_NARROWEST_TEXT, room // 3)) for each in widths[:-1]] + [min(widths[-1], 2 * room // 3)]


def _panels(widths: list[int], room: int, repeated: int) -> Iterator[list[int]]:
    panel: list[int] = []
    for at, width in enumerate(widths):
        if len(panel) > repeated and sum(widths[each] + len(_GAP) for each in panel) + width > room:
            yield panel
            panel = panel[:repeated]
        panel.append(at)
    if panel:
        yield panel


def html_table(names: Sequence[str], columns: Sequence[list[Any]]) -> str:
    head = "".join(f"<th>{html.escape(name)}</th>" for name in names)
    rows = zip(*map(_column_cells, columns), strict=True)
    body = "".join("<tr>" + "".join(f"<td>{html.escape(text)}</td>" for text in row) + "</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
