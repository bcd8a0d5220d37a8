"""knndb runs outside its checkout, its files open in an old DuckDB, and its imports run one way."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import NEW_PENGUINS, PENGUINS, ROOT
from test_explain import VIEWS

import knndb

pytestmark = pytest.mark.thorough

# Each part may import only those after it.
LAYERS = """
    __main__ cli sklearn server api pages pictures reports results datasets plain_sql validation runs decisions
    prediction learning cluster spark search index distances examples staging storage columns readers options common
""".split()  # noqa: SIM905


def python(*arguments, path=None):
    environment = os.environ | ({"PYTHONPATH": str(path)} if path else {})
    done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installs_and_runs_outside_the_checkout(tmp_path, way):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    if way == "wheel":
        python("-m", "build", "--no-isolation", "--outdir", "dist", source)
        package = next(Path("dist").glob("*.whl"))
    else:
        for command in "init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm all":
            subprocess.run(["git", *command.split()], cwd=source, check=True)
        package = f"git+{source.as_uri()}"
    site = tmp_path / "site"
    python("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, package)
    shutil.rmtree(source)
    assert python("-c", "import knndb.storage.templates as t; print(t.resource_folder('sql'))", path=site).startswith(
        str(site)
    )
    assert (site / "knndb" / "py.typed").exists()
    python(site / "bin" / "knndb", "load", "d", PENGUINS, "--label", "species", path=site)
    assert "\n1,Gentoo," in python(site / "bin" / "knndb", "classify", "d", NEW_PENGUINS, path=site)


def test_the_views_and_the_macro_work_in_the_oldest_duckdb_that_the_docs_name(stored, tmp_path):
    page = (ROOT / "docs" / "database.md").read_text()
    oldest = re.search(r"from\s+(\d+\.\d+\.\d+)\s+on", page)[1]
    with knndb.open() as db:
        db.classify("penguins", NEW_PENGUINS, metric="hvdm")
        db.weights.set("penguins", "w", year=0)
        selects = [f"SELECT count(*) FROM (SELECT DISTINCT * FROM {view})" for view in VIEWS]
        selects += ["SELECT round(sum(local_distance), 6) FROM contributions"]
        selects += [
            "SELECT rank, example, round(distance, 9) FROM nearest('penguins', "
            "MAP {'sex': 'male', 'body_mass_g': '4000'}, k := 3, metric := 'hvdm', weights := 'w')"
        ]
        expected = [[list(row.values()) for row in db.sql(select)] for select in selects]
    python("-m", "pip", "install", "--target", "old", f"duckdb=={oldest}")
    client = (
        f"import duckdb, json, sys; assert duckdb.__version__ == {oldest!r};"
        "client = duckdb.connect('knndb.duckdb', read_only=True);"
        "print(json.dumps([client.sql(select).fetchall() for select in sys.argv[1:]]))"
    )
    assert json.loads(python("-c", client, *selects, path=tmp_path / "old")) == expected


def test_imports_run_one_way():
    for path in (ROOT / "knndb").rglob("*.py"):
        part = path.relative_to(ROOT / "knndb").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert part == "cli" or "click" not in [name.name for name in node.names], path
            if isinstance(node, ast.ImportFrom) and node.module.startswith("knndb") and part != "__init__":
                for imported in node.module.split(".")[1:2] or [name.name for name in node.names]:
                    assert LAYERS.index(imported) >= LAYERS.index(part), f"{path} imports {imported}"
