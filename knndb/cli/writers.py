"""Writes results in the machine formats, at full precision."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from knndb.cli import delimited
from knndb.common import formulas
from knndb.common.errors import KnnError
from knndb.results.named import ExplanationReport
from knndb.results.tables import Report, Table
from knndb.storage.files import is_device_or_pipe, replacing

_FORMULA_NOTE = (
    "Text that a spreadsheet would run as a formula has a leading apostrophe in {path}. "
    "knndb reads it back as it was; a pipe and the other formats keep it exact."
)
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_575, 16_384, 32_767


def write_file(result: Table, path: Path, format_: str) -> None:
    if format_ in ("csv", "tsv") and not is_device_or_pipe(path):
        exact = result.to_arrow()
        protected = _without_formulas(exact)
        if protected is not exact:
            result.notes.append(_FORMULA_NOTE.format(path=path))
            result = Table(protected)
    with replacing(path) as draft:
        if format_ == "parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(result.to_arrow(), draft)
        elif format_ == "xlsx":
            _write_xlsx(result.to_arrow(), draft)
        elif isinstance(result, ExplanationReport) and format_ == "html":
            draft.write_text(result.to_html(), encoding="utf-8")
        else:
            with draft.open("w", encoding="utf-8", newline="") as stream:
                write_text(result, stream, format_)


def write_text(result: Table, stream: TextIO, format_: str, width: int = 100) -> None:
    if format_ == "table":
        stream.writelines(f"{line}\n" for line in result.lines(width))
    elif format_ in ("csv", "tsv"):
        delimited.write(result.to_arrow(), stream, "," if format_ == "csv" else "\t")
    elif format_ == "jsonl":
        stream.writelines(f"{_json(record)}\n" for record in _records(result))
    elif isinstance(result, Report):
        stream.write(f"{_json(result.to_dict(), indent=2)}\n")
    else:
        stream.write("[")
        separator = "\n"
        for record in _records(result):
            stream.write(separator + _json(record))
            separator = ",\n"
        stream.write("\n]\n")


def _without_formulas(table: pa.Table) -> pa.Table:
    """The same object, if it has none."""
    for position, column in enumerate(table.columns):
        if _holds_text(column.type):
            texts = column.cast(pa.large_string())
            protected = formulas.protect(texts)
            if protected is not texts:
                table = table.set_column(position, table.column_names[position], protected)
    names = formulas.protect(pa.array(table.column_names, pa.string())).to_pylist()
    return table if names == table.column_names else table.rename_columns(names)


def _holds_text(type_: pa.DataType) -> bool:
    values = type_.value_type if pa.types.is_dictionary(type_) else type_
    return values in (pa.string(), pa.large_string(), pa.string_view())


def _records(result: Table) -> Iterator[dict[str, Any]]:
    names = result.columns
    if len(set(names)) < len(names):
        raise KnnError("JSON cannot hold two columns of one name. Rename one with AS.")
    return iter(result)


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(_finite(value), ensure_ascii=False, indent=indent, default=str)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write_xlsx(table: pa.Table, path: Path) -> None:
    import xlsxwriter

    if len(table) > _XLSX_ROWS or table.num_columns > _XLSX_COLUMNS:
        raise KnnError(f"A worksheet holds {_XLSX_ROWS:,} rows of {_XLSX_COLUMNS:,} columns. Write CSV or Parquet.")
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for number, row in enumerate([table.column_names, *rows]):
                for position, value in enumerate(row):
                    _write_cell(sheet, number, position, _finite(value))
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(*error.args[0].args) from error


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """Text goes in as text, whatever it looks like, and so do integers that a spreadsheet would round."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
        sheet.write_number(row, column, value)
    elif value is not None:
        text = str(value)
        if len(text) > _XLSX_CHARACTERS:
            raise KnnError(f"A worksheet's cell holds {_XLSX_CHARACTERS:,} characters. Write CSV or Parquet.")
        sheet.write_string(row, column, text)
