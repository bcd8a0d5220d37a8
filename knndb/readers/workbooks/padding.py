"""Whole numbers that an xlsx sheet shows with leading zeros, such as zip codes formatted 00000."""

import re
import warnings
import zipfile
from pathlib import Path
from xml.etree.ElementTree import ParseError

from knndb.common.errors import KnnError, first_line

_PADDED = r"0[0\\ -]{1,30}0"
_STYLES = "xl/styles.xml"


def padded_cells(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    """The text of each such cell, by row and column from 0."""
    try:
        return _read(path, sheet) if _has_padded_format(path) else {}
    except (zipfile.BadZipFile, ParseError, KeyError, TypeError, ValueError) as error:
        raise KnnError(f"The cell formats of {path} cannot be read: {first_line(error)}") from error


def _has_padded_format(path: Path) -> bool:
    """Calamine gives no formats. openpyxl does, but takes ten times as long, so most workbooks are spared it."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        styles = archive.read(_STYLES) if _STYLES in archive.namelist() else b""
    return re.search(f'formatCode="{_PADDED}[";]'.encode(), styles) is not None


def _read(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    import openpyxl

    padded = {}
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()
        for row in cells.iter_rows():
            for cell in row:
                if type(cell.value) is not int or cell.value < 0:
                    continue
                pattern = cell.number_format.partition(";")[0]
                if re.fullmatch(_PADDED, pattern):
                    padded[cell.row - 1, cell.column - 1] = _shown(cell.value, pattern.replace("\\", ""))
    return padded


def _shown(number: int, pattern: str) -> str:
    places = pattern.count("0")
    digits = str(number).zfill(places)
    return digits[:-places] + pattern.replace("0", "{}").format(*digits[-places:])
