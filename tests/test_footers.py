"""A footer is passed over with a note, or refused. It is never an example, and no example is taken for one."""

import pytest
from conftest import write
from sheets import cells, sheet_of

import knndb

TABLE = 'name,x,cost,c\np,1.5,"$1,000",a\nq,2.5,$20,b\nr,5,$30,a\n'


@pytest.mark.parametrize(
    "footer",
    [
        'Total,9,"$1,050",',
        'TOTAL:,9,"$1,050",all',
        "Total sales,9,,\nAverage,3,,",
        "Mean,3.0,$350,",
        ',9,"$1,050",',
        "Total,9,,\n,,,\nSource: the census,,,",
        "Total,9,,\nSource: the census\nand others",
        "Total,9,,\nprinted on Monday,,,",
        "Source: the census, 2020",
        "Source:,the census,,",
        "Notes:,,,\n1. provisional,,,",
        "* provisional,,,",
    ],
)
def test_a_sure_footer_is_passed_over_with_a_note(footer):
    sheet = sheet_of(write("in.csv", f"{TABLE}{footer}\n"))
    assert cells(sheet)["name"] == ["p", "q", "r"]
    assert len(sheet.notes) == 1 and "row 5" in sheet.notes[0]


@pytest.mark.parametrize(
    "footer",
    ["Total,77,,", "Total,77,,\nSource: us,,,", ",9,,", "printed on a Monday,,,", "3 rows", "Source: us\ns,1,$1,a"],
)
def test_a_doubtful_footer_is_refused_by_its_row(footer):
    with pytest.raises(knndb.KnnError, match="row 5"):
        sheet_of(write("in.csv", f"{TABLE}{footer}\n"))


@pytest.mark.parametrize(
    "text",
    [
        f"{TABLE}Total,4,$7,b\n",
        f"{TABLE}Mean Girls,4,$7,\n",
        f"{TABLE}s,9,,\n",
        f"{TABLE}Saint Malo,,,\n",
        f"{TABLE},8,,\n",
        "x,y\n1,1\n2,2\n3,3\n",
        "x,c\n1,a\n2,b\n3,\n",
        "x,c\n1,a\n-1,b\n1,a\n-1,b\n1,a\n-1,b\n1,a\n1,\n",
        "text,c\nhello,ham\nsee you at the station,ham\nNote: call now,spam\n",
    ],
)
def test_an_example_stays(text):
    sheet = sheet_of(write("in.csv", text))
    assert (len(sheet), sheet.notes) == (text.count("\n") - 1, [])


def test_a_remark_as_wide_as_the_table():
    sheet = sheet_of(write("in.csv", "town,x\nBern,1\nSaint Malo,2\nSource: the census, 2020\n"))
    assert cells(sheet)["x"] == ["1", "2"]
    assert "row 4" in sheet.notes[0]


def test_sums_of_a_long_table_of_decimal_commas():
    body = "".join(f"{at},5;{at}\n" for at in range(100))
    sheet = sheet_of(write("in.csv", f"x;y\n{body}5.000,0;4950\n"))
    assert len(sheet) == 100
    assert "row 102" in sheet.notes[0]
