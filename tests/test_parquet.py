"""Parquet reads as pyarrow and pandas read it."""

import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import write
from sheets import cells, cells_of, sheet_of

import knndb


@pytest.fixture
def hive():
    table = pa.table({"x": [1, 2, 3], "country": ["DE", "a/b c", None], "year": [2020, 2021, 2021]})
    pq.write_to_dataset(table, "hive", partition_cols=["country", "year"], basename_template="part{i}.parquet")
    write("hive/_SUCCESS", "")
    write("hive/.part0.parquet.crc", "")


@pytest.mark.parametrize("source", ["hive", "hive/**/*.parquet", "hive/country=*", "hive/*"])
def test_partitions_are_columns(hive, source):
    sheet = sheet_of(source)
    assert (sheet.names, sheet.notes) == (["x", "country", "year"], [])
    assert sorted(zip(*cells(sheet).values(), strict=True)) == [
        (1, "DE", "2020"),
        (2, "a/b c", "2021"),
        (3, None, "2021"),
    ]


def test_the_folders_above_a_source_count_only_if_their_column_is_asked_for(hive):
    part = "hive/country=DE/year=2020/part0.parquet"
    assert cells_of(part) == {"x": [1]}
    assert cells_of("hive/country=DE") == {"x": [1], "year": ["2020"]}
    assert cells_of(part, ["country"]) == {"x": [1], "country": ["DE"]}


def test_a_file_s_own_column_comes_before_its_folder_s_name():
    Path("parts/x=9").mkdir(parents=True)
    pq.write_table(pa.table({"x": [1]}), "parts/x=9/000000_0")
    write("parts/README.md", "about")
    sheet = sheet_of("parts")
    assert cells(sheet) == {"x": [1]}
    assert "README.md" in sheet.notes[0]


def test_a_folder_of_other_files_is_refused():
    write("in.csv", "x\n1\n")
    with pytest.raises(knndb.KnnError, match="neither a folder of images nor one of Parquet"):
        sheet_of(".")


def test_spark_s_timestamps_reach_the_year_9999(db):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 1)]
    pq.write_table(pa.table({"until": days}), "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    db.load("d", "in.parquet")
    assert db.datasets.export("d")["until"] == ["9999-12-31", "1500-01-01"]


@pytest.mark.parametrize("index", [pd.Index([7, 3, 5], name="ref"), pd.RangeIndex(10, 40, 10, name="ref")])
def test_a_frame_reads_the_same_from_its_file(db, index):
    size = pd.Categorical(["large", "small", "large"], ["small", "medium", "large"], ordered=True)
    frame = pd.DataFrame({"size": size, "x": [1.5, 2.5, 0.5]}, index=index)
    frame.to_parquet("in.parquet")
    report = {row["column"]: row for row in db.load("file", "in.parquet")}
    assert report == {row["column"]: row for row in db.load("frame", frame)}
    assert (report["ref"]["role"], report["size"]["values"]) == ("id", "small < medium < large")
    assert list(db.datasets.export("file")) == list(db.datasets.export("frame"))


def test_an_unnamed_index_is_dropped():
    pd.DataFrame({"x": [1, 2, 3]}, index=[5, 9, 2]).to_parquet("in.parquet")
    assert cells_of("in.parquet") == {"x": [1, 2, 3]}
