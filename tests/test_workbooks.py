"""A worksheet reads as it looks."""

import pytest
import xlsxwriter
from sheets import cells, cells_of, sheet_of

from knndb.options.sources import ReadOptions
from knndb.readers import read


def workbook(rows, merges=(), formats=None):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        for merge in merges:
            sheet.merge_range(merge, "", book.add_format())
        for columns, pattern in (formats or {}).items():
            sheet.set_column(columns, None, book.add_format({"num_format": pattern}))
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return "in.xlsx"


def test_a_label_merged_down_belongs_to_each_row():
    rows = [["A title"], ["c", "x"], ["a", 1], [None, 2], [None, 4], ["b", 8], [None, 9]]
    sheet = sheet_of(workbook(rows, ["A1:B1", "A3:A5"]))
    assert (cells(sheet)["c"], sheet.notes) == (["a", "a", "a", "b", None], [])


@pytest.mark.parametrize("expected", [[], ["c"], ["bill length", "bill depth", "name", "c"]])
@pytest.mark.parametrize("merges", [["A2:A3", "B2:C2", "D2:D3", "A1:D1"], ["B2:C2"]])
def test_a_header_of_two_rows(merges, expected):
    rows = [["A title"], ["name", "bill", None, "c"], [None, "length", "depth"], ["p", 1, 2, "a"], ["q", 3, 5, "b"]]
    found = cells_of(workbook(rows, merges), expected)
    assert found == {"name": ["p", "q"], "bill length": ["1", "3"], "bill depth": ["2", "5"], "c": ["a", "b"]}


@pytest.mark.parametrize("expected", [[], ["c"]])
def test_names_that_repeat_below_their_groups(expected):
    rows = [["bill", None, "wing", None, "c"], [2023, 2024, 2023, 2024], [1, 2, 3, 4, "a"]]
    sheet = sheet_of(workbook(rows, ["A1:B1", "C1:D1", "E1:E2"]), expected)
    assert sheet.names == ["bill 2023", "bill 2024", "wing 2023", "wing 2024", "c"]


@pytest.mark.parametrize("expected", [[], ["c"]])
def test_groups_above_a_whole_header_add_nothing_to_its_names(expected):
    rows = [["inputs", None, "outputs", None], ["x", "y", "z", "c"], [1, 2, 3, "a"]]
    assert sheet_of(workbook(rows, ["A1:B1", "C1:D1"]), expected).names == ["x", "y", "z", "c"]


def test_codes_keep_the_zeros_that_their_format_shows(db):
    rows = [["zip", "long", "far", "x"], [2134, 21340001, 90210, 1.25], [90210, 902101234, 10001, 7]]
    source = workbook(rows, formats={"A:A": "00000", "B:B": r"00000\-0000", "C:C": "00000", "D:D": "0.0"})
    assert db.load("d", source)["type"] == ["nominal", "nominal", "nominal", "numeric"]
    assert db.datasets.export("d")[0] == {"zip": "02134", "long": "02134-0001", "far": "90210", "x": 1.25}


@pytest.mark.parametrize("footer", [[["Total", 7, 0.6], [], ["Source: the census"]], [[None, 7, 0.6]]])
def test_a_footer_is_passed_over_with_a_note(db, footer):
    rows = [["c", "x", "y"], ["a", 1, 0.1], ["b", 2, 0.2], ["a", 4, 0.3], *footer]
    report = db.load("d", workbook(rows), label="c")
    assert db.datasets.export("d")["x"] == [1, 2, 4]
    assert "row 5" in report.notes[0]


def test_an_empty_row_is_a_query():
    sheet = read(workbook([["x", "y"], [1, 1], [], [9, 9]]), ReadOptions(), as_queries=True)
    assert (cells(sheet)["x"], sheet.positions().tolist()) == (["1", None, "9"], [1, 2, 3])


def test_a_row_of_units_is_passed_over_with_a_note():
    sheet = sheet_of(workbook([["c", "x"], [None, "mm"], ["a", 1], ["b", 2]]))
    assert cells(sheet) == {"c": ["a", "b"], "x": ["1", "2"]}
    assert "row 2" in sheet.notes[0]


def test_the_only_sheet_with_the_expected_columns_is_read_with_a_note():
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["About", "these data"])
        book.add_worksheet("Data").write_column(0, 0, ["x", 1])
    sheet = sheet_of("in.xlsx", ["x"])
    assert cells(sheet) == {"x": ["1"]}
    assert "'Data'" in sheet.notes[0]
