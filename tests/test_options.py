"""An option is declared once, and the command line, the API and the estimators agree on it."""

import inspect
import pydoc
import re
from pathlib import Path

import pytest
from conftest import NEW_PENGUINS, ROOT, run
from mypy import api as mypy

import knndb
from knndb.cli import cli
from knndb.options import commands, search
from knndb.options.declaration import declared
from knndb.sklearn import KNNClassifier, KNNRegressor

STORED_KEYS = """k radius ties metric p scale missing average vdm smoothing weights where vote fuzzifier bandwidth
    memberships balance aggregate adjust prototypes search engine master staging cost costs refer coverage calibrate"""


@pytest.mark.parametrize("group", [search.Neighbourhood, search.Distance, search.Voting, search.Execution])
def test_a_group_reaches_all_three(db, group):
    names = declared(group).keys()
    assert names <= {option.name for option in cli.commands["classify"].params}
    assert names <= inspect.signature(db.classify).parameters.keys()
    assert names <= KNNClassifier().get_params().keys() & KNNRegressor().get_params().keys()


def test_signature_and_help_show_types(db):
    parameters = inspect.signature(db.classify).parameters
    assert list(parameters)[:2] == ["name", "source"]
    assert str(parameters["k"]) == "k: int | None = None"
    assert "metric: str = 'mixed'" in pydoc.render_doc(db.classify)


def test_a_type_checker_knows_the_options_and_the_results(monkeypatch):
    program = """
import knndb
from knndb.sklearn import KNNClassifier

db = knndb.open()
db.classify(name="d", source="q.csv", k=3, metric="heom").name
db.classify("d", k="3")  # arg-type
db.classify("d", metric=1)  # arg-type
db.neighbours("d", vote="dudani")  # call-arg
db.prototypes("d", "few")  # call-arg
db.tune("d").score + 1
db.tune("d").accuracy  # attr-defined
KNNClassifier(3, weights={"x": 2})
KNNClassifier(k="3")  # arg-type
"""
    Path("program.py").write_text(program)
    monkeypatch.setenv("MYPYPATH", str(ROOT))
    options = ["--follow-imports=silent", "--no-site-packages", "--ignore-missing-imports"]
    output, _, _ = mypy.run([*options, "program.py"])
    found = re.findall(r"^program.py:(\d+): error: .*\[(.*)\]$", output, re.MULTILINE)
    lines = enumerate(program.splitlines(), start=1)
    assert found == [(str(number), line.split("# ")[1]) for number, line in lines if "# " in line], output


@pytest.mark.parametrize(
    ("command", "option", "value"),
    [
        ("neighbours", "vote", "dudani"),
        ("classify", "aggregate", "median"),
        ("regress", "balance", True),
        ("tune", "delimiter", ";"),
        ("tune", "radius", 1),
    ],
)
def test_an_option_that_a_command_does_not_use(db, command, option, value):
    with pytest.raises(knndb.UsageError, match=f"does not use the option '{option}'"):
        getattr(db, command)("penguins", **{option: value})
    assert f"--{option}" not in run(f"{command} --help").stdout
    assert "No such option" in run(f"{command} penguins --{option}", status=2).stderr


def test_an_unknown_option_gets_a_suggestion(db):
    with pytest.raises(knndb.UsageError, match=r"no option 'metrik'\. Did you mean 'metric'"):
        db.classify("penguins", metrik="heom")


def test_none_means_not_given(penguins):
    found = penguins.neighbours("penguins", NEW_PENGUINS, metric=None, vote=None, save=None)
    assert (found.name, found.settings["metric"]) == ("run-1", "mixed")
    assert list(found.settings) == STORED_KEYS.split()


def test_a_default_that_is_given_outright_counts_as_given():
    assert commands.Tune("d", metric="mixed", scale=None).given(search.Distance) == {"metric": "mixed"}


def test_a_model_may_hold_options_that_a_command_does_not_use(db):
    db.load("d", [{"x": x, "y": x} for x in range(12)], label="y")
    db.tune("d", regress=True, k=1, scale="std", vote="inverse", aggregate="median", folds=2, save="m")
    assert db.neighbours("d", query={"x": 3}, model="m")["example"] == ["4"]
