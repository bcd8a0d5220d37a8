"""Lays tables out for people: as aligned text and as HTML."""

import html
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_PLAIN_NUMBER = re.compile(r"-?[\d.]+")
_MOST_DECIMALS = 4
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
    decimals = _MOST_DECIMALS if abs(value) < 100 else 2
    return f"{value:.{decimals}f}".rstrip("0").removesuffix(".")


def percent(probability: float) -> str:
    """Never 0% or 100%, which no calibration can vouch for."""
    if not 0.001 <= probability <= 0.999:
        return "under 0.1%" if probability < 0.5 else "over 99.9%"
    return f"{probability:.1%}"


def short(text: str, most: int = 24) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def text_table(names: Sequence[str], columns: Sequence[list[Any]], width: int, repeated: int = 1) -> Iterator[str]:
    """Columns that do not fit go on below, after the first `repeated` ones again."""
    from rich.cells import cell_len

    texts = [[printable(name), *_column_cells(column)] for name, column in zip(names, columns, strict=True)]
    is_number = [any(map(_is_number, column)) for column in columns]
    widths = _fitted([max(map(cell_len, column)) for column in texts], is_number, width)
    laid_out = list(map(_laid_out, texts, widths, is_number))
    for number, panel in enumerate(_panels(widths, width, repeated)):
        if number > 0:
            yield ""
        for row in zip(*(laid_out[at] for at in panel), strict=True):
            yield _GAP.join(row).rstrip()


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _laid_out(texts: list[str], width: int, to_the_right: bool) -> list[str]:
    """A heading, a rule and the cells, each exactly `width` wide on a terminal."""
    from rich.cells import cell_len, set_cell_size

    lines = []
    for text in texts:
        room = width - cell_len(text)
        if room < 0:
            lines.append(set_cell_size(text, width - 1) + "…")
        elif to_the_right:
            lines.append(" " * room + text)
        else:
            lines.append(text + " " * room)
    lines.insert(1, "─" * width)
    return lines


def _column_cells(column: list[Any]) -> list[str]:
    """Floats get the same number of decimals down a column, so that their points line up."""
    cells = [cell(value) for value in column]
    plain = [at for at, value in enumerate(column) if isinstance(value, float) and _PLAIN_NUMBER.fullmatch(cells[at])]
    fractions = [cells[at].partition(".")[2] for at in plain]
    decimals = max(map(len, fractions), default=0)
    for at in plain:
        cells[at] = f"{column[at]:.{min(decimals, _MOST_DECIMALS)}f}"
    return cells


def _fitted(widths: list[int], is_number: list[bool], room: int) -> list[int]:
    """Shorten the longest texts, if that is enough to fit the table on one panel."""
    gaps = len(_GAP) * (len(widths) - 1)
    for most in range(room, _NARROWEST_TEXT - 1, -1):
        cut = [each if number else min(each, most) for each, number in zip(widths, is_number, strict=True)]
        if sum(cut) + gaps <= room:
            return cut
    # It takes several panels. The last column, often a remark, may be twice as wide as the others.
    most = max(_NARROWEST_TEXT, room // 3)
    return [min(each, most) for each in widths[:-1]] + [min(widths[-1], 2 * room // 3)]


def _panels(widths: list[int], room: int, repeated: int) -> Iterator[list[int]]:
    panel: list[int] = []
    for at, width in enumerate(widths):
        used = sum(widths[each] + len(_GAP) for each in panel)
        if len(panel) > repeated and used + width > room:
            yield panel
            panel = panel[:repeated]
        panel.append(at)
    if panel:
        yield panel


def html_table(names: Sequence[str], columns: Sequence[list[Any]]) -> str:
    rows = zip(*map(_column_cells, columns), strict=True)
    body = "".join(_html_row(row, "td") for row in rows)
    return f"<table><thead>{_html_row(names, 'th')}</thead><tbody>{body}</tbody></table>"


def _html_row(texts: Sequence[str], tag: str) -> str:
    cells = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)
    return f"<tr>{cells}</tr>"


def count(number: int, noun: str, plural: str | None = None) -> str:
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"
