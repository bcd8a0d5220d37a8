"""The views, the macro `nearest`, explanations and pictures all tell the same story as the search."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pytest
import random_data
from conftest import NEW_PENGUINS, PENGUINS, rows, run, write
from PIL import Image
from test_search import DISTANCES, name_of, with_weight_set

import knndb
from knndb.options.metrics import METRICS

VIEWS = {
    "datasets": "dataset label examples version",
    "attributes": "dataset attribute type",
    "examples": "dataset example label",
    "example_values": "dataset example attribute value number",
    "weights": "dataset weight_set attribute weight",
    "runs": "run dataset version settings created_at",
    "query_values": "run query attribute value number",
    "neighbours": "run query rank example label distance vote",
    "neighbour_values": "run query example attribute value number",
    "votes": "run query label score share",
    "predictions": "run query prediction confidence neighbours nearest outlier actual",
    "contributions": "run query example attribute query_value example_value local_distance weight share",
}
COSINE = {"metric": "cosine", "weights": {"x": 2, "stamp": 0, "colour": 0, "town": 0, "grade": 0}}


@pytest.fixture(scope="module")
def mixed():
    with knndb.open(":memory:") as db:
        random_data.load(db, "d", random_data.mixed(1, 300))
        yield db, random_data.as_table(random_data.mixed(2, 12, gaps=0.15, is_query=True))


def test_views_have_the_promised_columns_and_comments(stored):
    with duckdb.connect(stored, read_only=True) as client:
        assert client.sql("SELECT tags['storage_version'] FROM duckdb_databases() WHERE NOT internal").fetchall() == [
            ("v1.4.0+",)
        ]
        for view, promised in VIEWS.items():
            assert client.sql(f"FROM {view}").columns[: len(promised.split())] == promised.split()
        for catalogue in "views", "columns":
            assert not client.sql(
                f"FROM duckdb_{catalogue}() WHERE schema_name = 'main' AND NOT internal AND comment IS NULL"
            ).fetchall()


@pytest.mark.thorough
@pytest.mark.parametrize("distance", [*DISTANCES, COSINE], ids=name_of)
def test_local_distances_in_the_view_make_up_the_stored_distance(mixed, distance):
    db, queries = mixed
    found = db.neighbours("d", queries, **with_weight_set(db, "d", distance))
    metric = distance.get("metric", "mixed")
    power = distance.get("p") or METRICS[metric].power
    mean = f"sum(weight * local_distance ^ {power}) / sum(weight) FILTER (local_distance IS NOT NULL)"
    total = mean if METRICS[metric].average or distance.get("average") else f"{mean} * sum(weight)"
    formula = {"chebyshev": "max(weight * local_distance)", "cosine": f"{total} / 2"}.get(
        metric, f"({total}) ^ (1 / {power})"
    )
    parts = db.sql(
        f"SELECT distance, {formula} AS rebuilt, sum(share) AS shares, sum(contribution) AS added "
        "FROM contributions JOIN neighbours USING (run, query, example) "
        "WHERE run = ? GROUP BY query, example, distance",
        [found.name],
    )
    assert len(parts) == len(found)
    assert parts["rebuilt"] == pytest.approx(parts["distance"])
    assert parts["added"] == pytest.approx(parts["distance"])
    assert parts["shares"] == pytest.approx(np.sign(parts["distance"]))


@pytest.mark.thorough
@pytest.mark.parametrize("metric", [name for name, metric in METRICS.items() if not metric.is_learned])
def test_the_macro_equals_the_search(mixed, metric):
    db, queries = mixed
    db.weights.set("d", "w", COSINE["weights"] if metric == "cosine" else {"x": 2, "town": 0}, replace=True)
    for query, (k, radius) in zip(
        queries.drop_columns("label").to_pylist(), [(None, None), (3, None), (None, 0.9), (2, 0.9)], strict=False
    ):
        expected = db.neighbours("d", query=query, k=k, radius=radius, metric=metric, weights="w", save=False)
        typed = [
            [name.upper() for name in query],
            [None if value is None else str(value).title() for value in query.values()],
        ]
        found = db.sql(
            "FROM nearest('d', MAP(?, ?), k := ?, radius := ?, metric := ?, weights := 'w')",
            [*typed, k, radius, metric],
        )
        assert [found[column] for column in ("rank", "example", "label")] == [
            expected[column] for column in ("rank", "example", "label")
        ]
        assert found["distance"] == pytest.approx(expected["distance"])


@pytest.mark.thorough
@pytest.mark.parametrize("case", ["ignore", "keep"])
def test_the_macro_matches_words_as_the_search_does(db, case):
    words = ["5 \N{MICRO SIGN}g", "Θήβας", "İzmir", "izmir", "Straße", "\N{LATIN SMALL LIGATURE FI}ne"]
    words += [
        "a\N{NO-BREAK SPACE}b",
        "c  d",
        "k\N{LATIN SMALL LETTER DOTLESS I}r",
        "kir",
        "\N{FULLWIDTH LATIN CAPITAL LETTER X}1",
        "Y2",
    ]
    db.load("d", [{"word": word} for word in words], case=case)
    retyped = ["ΘΉΒΑΣ", "STRASSE", "a b", "c d", "X1", "\N{FULLWIDTH LATIN CAPITAL LETTER Y}2"]
    for word in words + retyped:
        expected = db.neighbours("d", query={"word": word}, radius=0, save=False)["example"]
        assert db.sql("FROM nearest('d', MAP {'word': ?}, radius := 0)", [word])["example"] == expected, word
        assert len(expected) == (case == "ignore" or word not in retyped[:2]), word


def test_the_macro_works_on_a_database_that_has_only_been_loaded(penguins):
    expected = penguins.neighbours("penguins", query={"bill_length_mm": 43.1, "sex": "female"}, save=False)
    found = penguins.sql("FROM nearest('penguins', MAP {'bill_length_mm': '43.1', 'sex': 'female'}, k := 5)")
    assert found["example"] == expected["example"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'pengins', MAP {'sex': 'male'}", "No dataset"),
        ("'penguins', MAP {'sx': 'male'}", "No attribute sx"),
        ("'penguins', MAP {'year': 'soon'}", "soon"),
        ("'penguins', MAP {'sex': 'male'}, metric := 'euclid'", "No metric"),
        ("'penguins', MAP {'sex': 'male'}, metric := 'cosine'", "numbers only"),
        ("'penguins', MAP {'sex': 'male'}, weights := 'w'", "No weight set"),
        ("'penguins', MAP {'sex': 'male'}, k := 345", "344"),
    ],
)
def test_the_macro_refuses_mistakes_in_a_plain_client(stored, arguments, message):
    with duckdb.connect(stored, read_only=True) as client, pytest.raises(duckdb.Error, match=message):
        client.sql(f"FROM nearest({arguments})").fetchall()


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": "rank", "vdm": True}, {"prototypes": "centroid"}, {"where": "example.sex = query.sex"}],
    ids=str,
)
def test_the_rival_is_the_nearest_of_another_class_as_of_the_run(penguins, options):
    query = {"island": "Biscoe", "bill_length_mm": 70, "flipper_length_mm": 225, "body_mass_g": 5800, "sex": "male"}
    found = penguins.classify("penguins", query=query, **options)
    rival = next(
        row for row in penguins.neighbours("penguins", query=query, radius=9, **options) if row["label"] != "Gentoo"
    )
    penguins.load("penguins", [{"x": 1}], replace=True)
    explained = penguins.explain(found, 1)
    assert (explained.prediction, explained.rival["example"], explained.rival["distance"]) == (
        "Gentoo",
        rival["example"],
        rival["distance"],
    )
    assert explained.rival["separating"][0]["extra_distance"] > 0


def test_explain_points_out_odd_values_and_fits_80_columns(stored, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    run(
        "classify penguins -q island=Atlantis -q body_mass_g=9000 -q year=2008 "
        "-q sex=male -q bill_length_mm=40 -q bill_depth_mm=18 --run odd"
    )
    problems = {
        row["attribute"]: row["problem"] for row in json.loads(run("explain odd 1 --format json").stdout)["warnings"]
    }
    assert problems == {
        "island": "never seen",
        "flipper_length_mm": "missing",
        "body_mass_g": "out of range (2700 to 6300)",
    }
    lines = run("explain odd 1 --format table").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert any("Atlantis" in line and "%" in line for line in lines)


def test_explain_shows_the_attributes_that_matter_most(db):
    db.load("d", [{f"x{at}": row for at in range(300)} | {"y": row} for row in (0, 1)], label="y")
    found = db.classify("d", query={f"x{at}": 0.5 if at == 217 else 0.001 for at in range(300)}, k=1)
    table = next(each for each in db.explain(found, 1, attributes=3).sections if not isinstance(each, str))
    assert table[""][4] == "x217"
    assert len(table) == 4 + 3


@pytest.mark.parametrize(
    "command",
    [
        "plot penguins -q bill_length_mm=44 -q flipper_length_mm=196 --radius 0.1 -o",
        "plot penguins -x island -y body_mass_g --prototypes medoid -o",
        "explain monday 1 --plot",
        "evaluate penguins --plot",
        "tune penguins --folds 2 --metric mixed --scale std --no-vdm --equal-weights --plot",
    ],
)
def test_pictures(stored, command):
    run(f"{command} picture.png")
    assert len(Image.open("picture.png").getcolors(1 << 24)) > 50
    assert "must end in .png or .svg" in run(f"{command} picture.gif", 2).stderr


def test_pictures_of_a_regression_keep_text_as_text(db):
    db.load("d", [{"$a$ <b>": at, "b": at % 7, "y": at**2} for at in range(30)], label="y")
    db.plot("d", "plane.svg", regress=True, query={"$a$ <b>": 3, "b": 2})
    db.evaluate("d", regress=True, plot="fit.svg")
    assert "$a$ &lt;b&gt;" in Path("plane.svg").read_text()
    assert "Mean absolute error" in Path("fit.svg").read_text()


def test_runs_show_prints_what_the_run_did(stored):
    for command in "classify", "neighbours":
        assert rows(f"{command} penguins {NEW_PENGUINS} --run {command}") == rows(f"runs show {command}")


def test_explain_says_that_a_nearer_rival_was_outvoted(db):
    db.load("d", write("in.csv", "id,x,z,y\nA,1,1,no\nB,5,0,yes\nC,6,0,yes\nD,9,9,no\n"), label="y")
    sections = db.explain(db.classify("d", query={"x": 0, "z": 0}, k=3), 1).sections
    assert "It was outvoted, though it is nearer than B (yes)" in sections[-2]
    assert list(sections[-1]) == [
        {"attribute": "x", "query": "0", "B": "5", "A": "1", "nearer by": pytest.approx(0.25)}
    ]


@pytest.mark.parametrize("most", [1, 5])
def test_the_neighbours_shown_include_those_that_won(db, most):
    db.load("d", [{"x": x, "y": "near" if x < 6 else "many"} for x in range(15)], label="y")
    explained = db.explain(db.classify("d", query={"x": 0}, k=15), 1, neighbours=most)
    table = next(each for each in explained.sections if not isinstance(each, str))
    assert list(table[0].values())[2:] == ["near"] * (most // 2) + ["many"] * (most - most // 2)


@pytest.mark.parametrize("view", ["contributions", "score_parts", "adjustments", "neighbour_values"])
def test_a_view_reads_only_the_query_that_it_is_asked_about(penguins, view):
    """If the filter stayed on top, one query's rows would take as long as those of every run."""
    penguins.load("masses", PENGUINS, label="body_mass_g")
    penguins.regress("masses", PENGUINS, metric="learned", adjust=True, run="r")
    plan = penguins.sql(f"EXPLAIN (FORMAT json) FROM {view} WHERE run = 'r' AND query = '7'")["explain_value"][0]
    scans = []
    json.loads(plan, object_hook=lambda node: scans.append(node) or node)
    of_queries = [scan for scan in scans if str(scan.get("Table")).endswith(".queries")]
    assert of_queries
    assert all("'7'" in str(scan.get("Filters")) for scan in of_queries)
