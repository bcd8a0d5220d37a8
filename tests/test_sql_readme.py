"""Each block of sql/README.md gives the answer of the command in its first line, and the page's map is whole."""

import re
import shutil

import duckdb
import pytest
from conftest import ROOT, rows, run

FOLDER = ROOT / "sql"
PAGE = (FOLDER / "README.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def command_of(block):
    return re.match(r"/\* knndb (.*) \*/\n", block)[1]


@pytest.mark.parametrize("block", blocks("sql"), ids=command_of)
def test_a_block_gives_the_answer_of_its_command(block):
    shutil.copytree(ROOT / "examples", "examples")
    (loading,) = blocks("sh")
    run(loading.removeprefix("knndb "))
    with duckdb.connect("knndb.duckdb", read_only=True) as client:
        found = client.sql(block).to_arrow_table()
    expected = rows(command_of(block))

    names, numbers = found.column_names
    assert found[names].to_pylist() == [row[names] for row in expected]
    assert found[numbers].to_pylist() == pytest.approx([float(row[numbers]) for row in expected])


def test_the_links_lead_somewhere_and_every_folder_is_listed():
    assert [link for link in re.findall(r"\]\(([^)]+)\)", PAGE) if not (FOLDER / link).exists()] == []
    listed = re.findall(r"^\| \W(\w+)/", PAGE, re.MULTILINE)
    assert {path.name for path in FOLDER.iterdir() if path.is_dir()} <= set(listed)
