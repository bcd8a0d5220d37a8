"""No output replaces a dataset's source, and no rows are appended twice by accident."""

import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from conftest import NEW_PENGUINS, PENGUINS, rows, run, write
from PIL import Image

import knndb


@pytest.mark.parametrize("target", ["src.csv", "more.csv", "link.csv", "../{here}/src.csv"])
def test_an_output_never_replaces_a_source(target):
    shutil.copy(PENGUINS, "src.csv")
    write("more.csv", "".join(PENGUINS.read_text().splitlines(keepends=True)[:3]))
    Path("link.csv").symlink_to("src.csv")
    run("load s src.csv --label species --ignore year")
    run("load s more.csv --append")
    target = target.format(here=Path.cwd().name)
    before = Path(target).read_bytes()
    for command in f"classify s {NEW_PENGUINS}", "datasets export s", "sql 'SELECT 1'", f"load other {NEW_PENGUINS}":
        assert "is a source of 's'" in run(f"{command} -o {target}", 1).stderr
    assert Path(target).read_bytes() == before
    assert (rows("runs list"), len(rows("datasets list"))) == ([], 1)


def test_a_source_is_guarded_when_moved_with_the_database_until_its_dataset_is_dropped(monkeypatch):
    Path("old").mkdir()
    shutil.copy(PENGUINS, "old/src.csv")
    run("--db old/knndb.duckdb load s old/src.csv")
    monkeypatch.chdir(Path("old").rename("new"))
    assert b"src.csv" not in Path("knndb.duckdb").read_bytes()
    run("datasets list -o src.csv", 1)
    run("datasets drop s")
    run("datasets list -o src.csv")


def test_a_picture_never_replaces_an_example_image(db):
    for name, shade in ("a/1", 0), ("b/1", 255):
        Path("photos", name).parent.mkdir(parents=True)
        Image.new("L", (2, 2), shade).save(f"photos/{name}.png")
    db.load("d", "photos")
    with pytest.raises(knndb.KnnError, match="is a source of 'd'"):
        db.evaluate("d", plot="photos/a/1.png")


def test_rows_that_were_loaded_before_are_appended_only_again(penguins):
    frame = pd.read_csv(PENGUINS)
    for same in PENGUINS, frame.sample(frac=1, random_state=0), frame[frame.columns[::-1]]:
        with pytest.raises(knndb.KnnError, match=r"Version 1 .*--again"):
            penguins.load("penguins", same, append=True)
    later = frame[:5].assign(year=2010)
    penguins.load("penguins", later, append=True)
    with pytest.raises(knndb.KnnError, match="Version 2"):
        penguins.load("penguins", later, append=True)
    assert penguins.load("penguins", later, append=True, again=True).examples == 354
    penguins.load("penguins", PENGUINS, label="species", replace=True)
    assert penguins.load("penguins", later, append=True).examples == 349


def test_evaluate_says_how_many_queries_are_examples_too(db):
    frame = pd.read_csv(PENGUINS)
    db.load("d", frame[:300], label="species")
    assert db.evaluate("d", frame).notes == ["300 of the 344 queries are examples too, with the same values and label."]
    assert db.evaluate("d", frame[300:]).notes == []


def test_an_earlier_output_is_replaced_even_by_the_first_load_into_a_user_s_own_file():
    duckdb.connect("knndb.duckdb").close()
    run(f"load d {PENGUINS} -o {write('report.csv', 'earlier')}")
    assert Path("report.csv").read_text().startswith("column,")
