"""True labels that come after a run, and how far its queries have drifted."""

import numpy as np
import pandas as pd
import pytest
from conftest import rows, run, write

import knndb

EXAMPLES = "ref,x,town,seen,result\na,1,Oslo,2024-01-31,good\nb,2,Oslo,2024-02-01,good\nc,8,Voss,2024-02-02,bad\n"
QUERIES = "ref,x,town,seen\np,1.50,Molde,01/03/2024\nq,7,voss,02/03/2024\nr,,Oslo,03/03/2024\n"


@pytest.fixture
def made(db):
    db.load("d", write("d.csv", EXAMPLES), label="result", id="ref")
    db.classify("d", write("q.csv", QUERIES), k=1, dates="day-first", run="r")
    return db


def as_made(db):
    return db.sql("SELECT * EXCLUDE (actual, actual_number, outcome_at) FROM predictions ORDER BY ALL").to_arrow()


def test_outcomes_stand_beside_a_run_and_a_second_sending_changes_nothing(made):
    before, path = as_made(made), write("o.csv", "REF;Result\np;GOOD\nq;good\nr;\n")
    assert made.runs.outcomes("r", path).rows["status"] == ["added", "added", "empty"]
    assert made.runs.show("r")["results"]["actual"] == ["good", "good", None]
    assert as_made(made) == before
    all_of_it = made.sql("FROM _knndb.outcomes ORDER BY ALL").to_arrow()
    again = made.runs.outcomes("r", path)
    assert (again.added, again.rows["status"][:2]) == (0, ["unchanged"] * 2)
    assert made.sql("FROM _knndb.outcomes ORDER BY ALL").to_arrow() == all_of_it
    assert (made.runs.score("r").accuracy, made.runs.show("r", wrong=True)["query"]) == (0.5, ["q"])
    assert made.explain("r", "q").actual == "good"
    made.runs.drop("r")
    assert not len(made.sql("FROM _knndb.outcomes"))


def test_unknown_repeated_and_conflicting_ids_are_reported(made):
    made.runs.outcomes("r", {"r": "good"})
    sent = made.runs.outcomes("r", write("o.csv", "query,result\nz,bad\np,bad\np,Bad\nq,good\nq,bad\nr,bad\n"))
    assert sent.rows["status"] == ["unknown", "added", "repeated", "contradictory", "contradictory", "conflicting"]
    assert [note[-5:] for note in sent.notes] == [" 'z'.", " 'p'.", " 'q'.", " 'r'."]
    assert made.runs.show("r")["results"]["actual"] == ["bad", None, "good"]
    assert made.runs.outcomes("r", {"r": "bad"}, replace=True).rows["status"] == ["corrected"]
    assert made.runs.show("r")["results"]["actual"] == ["bad", None, "bad"]


def test_an_id_may_be_another_spelling_of_its_number(made):
    made.classify("d", pd.read_csv("q.csv").drop(columns="ref"), k=1, dates="day-first", run="numbered")
    sent = made.runs.outcomes("numbered", write("o.csv", "query,result\n1.0,bad\n\uff12,bad\n1,bad\n3.5,bad\n"))
    assert sent.rows["status"] == ["added", "added", "repeated", "unknown"]


def test_a_query_s_own_label_is_never_replaced(made):
    made.classify("d", [{"ref": "p", "x": 1, "town": "Oslo", "seen": "2024-01-01", "result": "good"}], run="own")
    assert made.runs.outcomes("own", {"p": "bad"}, replace=True).rows["status"] == ["conflicting"]
    assert made.runs.outcomes("own", {"p": "good"}, append=True).appended == 1
    assert made.runs.outcomes("own", {"p": "good"}, append=True).appended == 0


def test_appended_cases_are_as_if_loaded_and_come_once(made):
    later = [{"ref": "e", "x": 5, "town": "Bodø", "seen": "2024-02-03", "result": "bad"}]
    made.load("d", later, append=True)
    made.runs.outcomes("r", {"p": "good"})
    for appended in 3, 0:
        sent = made.runs.outcomes("r", {"q": "bad", "p": "good", "r": "worse"}, append=True)
        assert (sent.appended, sent.version) == (appended, 3)
    made.load("loaded", "d.csv", label="result", id="ref")
    made.load("loaded", later, append=True)
    made.load(
        "loaded",
        pd.read_csv("q.csv", dtype=str).assign(result=["good", "bad", "worse"]),
        append=True,
        dates="day-first",
    )
    values = "SELECT * EXCLUDE (dataset) FROM example_values NATURAL JOIN examples WHERE dataset = ? ORDER BY ALL"
    assert list(made.sql(values, ["d"])) == list(made.sql(values, ["loaded"]))


def test_a_failed_append_adds_no_outcome(made):
    made.attributes.set("d", "x", type="nominal")
    with pytest.raises(knndb.KnnError, match="redefined"):
        made.runs.outcomes("r", {"p": "good"}, append=True)
    assert not len(made.sql("FROM _knndb.outcomes"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("runs outcomes monday examples/penguins.csv", "needs one of the columns"),
        ("runs outcomes monday others.csv", "none of these queries"),
        ("runs outcomes near examples/penguin_outcomes.csv", "Only a classification or a regression"),
        ("runs score monday", "runs outcomes"),
        ("runs show monday --wrong", "runs outcomes"),
    ],
)
def test_mistakes_are_named(stored, command, message):
    write("others.csv", "query,species\n77,Adelie\n")
    run("neighbours penguins -q year=2007 --run near")
    assert message in run(command, status=1).output


def test_a_regression_takes_numbers_as_they_are_written():
    run(f"load d {write('d.csv', EXAMPLES)} --label x --id ref --ignore result")
    run("regress d -q ref=q -q town=Voss -k 1 --run r")
    assert "no number" in run(f"runs outcomes r {write('o.csv', 'ref,x' + chr(10) + 'p,high')}", status=1).output
    run(f"runs outcomes r {write('o.csv', 'ref;x' + chr(10) + 'q;7,5')}")
    assert rows("runs score r")[0]["mae"] == "0.5"


def cases(size, seed, **changes):
    rng = np.random.default_rng(seed)
    columns = {
        "age": rng.normal(40, 10, size),
        "debts": rng.poisson(0.2, size),
        "town": rng.choice(["Oslo", "Voss", "Molde"], size),
        "note": [" ".join(rng.choice(["late", "paid", "call", "new"], 3)) for _ in range(size)],
        "lat": rng.normal(60, 1, size),
        "lon": rng.normal(10, 1, size),
        "emb": list(rng.normal(1, 1, (size, 3))),
        "label": rng.choice(["a", "b"], size),
    }
    return pd.DataFrame(columns).assign(**changes)


@pytest.mark.parametrize(
    ("changes", "drifted"),
    [
        ({}, []),
        ({"age": lambda frame: frame.age + 8}, ["age"]),
        ({"age": lambda frame: frame.age.where(frame.index % 4 > 0)}, ["age"]),
        ({"debts": lambda frame: frame.debts + (frame.index % 3 == 0)}, ["debts"]),
        ({"town": lambda frame: frame.town.replace("Voss", "Bodø")}, ["town"]),
        ({"note": lambda frame: frame.note.str.replace("paid", "unheard")}, ["note"]),
        ({"lon": lambda frame: frame.lon + 1}, ["place"]),
        ({"emb": lambda frame: frame.emb - 1}, ["emb"]),
    ],
)
def test_score_names_the_attributes_that_have_drifted(db, changes, drifted):
    db.load("d", cases(600, 0), label="label", text="note", location={"place": "lat,lon"})
    report = db.runs.score(db.classify("d", cases(300, 1, **changes)))
    assert [row["attribute"] for row in report.drift if row["drifted"]] == drifted
    assert ("have drifted from the examples in" in str(report)) == bool(drifted)


@pytest.fixture
def valued(db):
    db.load("d", write("d.csv", EXAMPLES), label="x", id="ref", ignore=["result", "seen"])
    db.regress("d", write("q.csv", "ref,town,x\np,Oslo,\nq,Voss,\nr,Voss,7.50\n"), k=1, run="r")
    return db


def test_a_number_is_the_same_outcome_however_it_is_written(valued):
    first = valued.runs.outcomes("r", write("o.csv", 'ref,x\np,"$1,200.00"\np,$1200\nq,$3\nr,$7.5\n'))
    assert first.rows["status"] == ["added", "repeated", "added", "unchanged"]
    assert valued.runs.outcomes("r", {"p": 1200, "q": 4}).rows["status"] == ["unchanged", "conflicting"]


def test_an_outcome_that_is_marked_as_missing_becomes_no_class(made):
    sent = made.runs.outcomes("r", write("o.csv", "ref,result\np,#N/A\nq,bad\nr,NULL\n"), append=True)
    assert (sent.rows["status"], sent.appended) == (["empty", "added", "empty"], 1)
    made.load("regions", write("regions.csv", "x,region\n1,NA\n2,EU\n"), label="region")
    made.classify("regions", query={"x": 1}, k=1, run="region")
    assert made.runs.outcomes("region", write("o.csv", "query,region\n1,NA\n")).rows["status"] == ["added"]


def test_outcomes_that_may_have_decimals_or_thousands_ask_which(valued):
    path = write("o.csv", 'ref,x\np,"$210,000"\n')
    with pytest.raises(knndb.KnnError, match="--decimal point"):
        valued.runs.outcomes("r", path)
    valued.runs.outcomes("r", path, decimal="point")
    assert valued.sql("SELECT actual_number FROM predictions WHERE query = 'p'")["actual_number"] == [210_000]


def test_cases_that_another_run_appended_are_refused_with_a_way_on(made):
    made.classify("d", "q.csv", k=3, dates="day-first", run="rival")
    made.runs.outcomes("r", {"p": "good"}, append=True)
    with pytest.raises(knndb.KnnError, match=r"'p' already, so nothing was added\. Leave out --append"):
        made.runs.outcomes("rival", {"p": "good", "q": "bad"}, append=True)
    assert made.runs.outcomes("rival", {"p": "good", "q": "bad"}).added == 2


def test_a_list_of_no_mistakes_keeps_its_columns_and_says_so(made):
    made.classify("d", "q.csv", k=1, dates="day-first", refer=0.3, run="decided")
    made.runs.outcomes("decided", {"q": "bad"})
    wrong = made.runs.show("decided", wrong=True)
    assert wrong.results.columns == made.runs.show("decided").results.columns
    assert "0 of 1." in wrong.sections[0]


def test_cases_without_ids_that_two_runs_append_are_pointed_out(db):
    db.load("d", write("d.csv", EXAMPLES), label="result", ignore=["ref"])
    for name in "first", "second":
        db.classify("d", write("q.csv", QUERIES), k=1, dates="day-first", run=name)
    assert not db.runs.outcomes("first", {1: "good", 2: "bad"}, append=True).notes
    again = db.runs.outcomes("second", {1: "good", 2: "bad", 3: "bad"}, append=True)
    assert again.appended == 3 and "of an earlier example: 2." in again.notes[0]
