"""Locations and vectors. test_conformance.py takes their distances through every shortlist and view."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import rows, run, write
from sklearn.metrics.pairwise import cosine_distances, haversine_distances

import knndb
from knndb.pictures.places import east_and_north
from knndb.search import costs, planning
from knndb.sklearn import KNNClassifier

RADIUS = 6371.0088
PLACE = {"location": {"place": ("lat", "lon")}}
TOWNS = """town,lat,lon,side
Suva,-18.14,178.44,west
Labasa,-16.43,179.36,west
Lakeba,-18.21,-178.80,east
Vanua Balavu,-17.25,-178.95,east
Nowhere,,179,west
"""


@pytest.fixture
def towns(db):
    db.load("towns", write("towns.csv", TOWNS), label="side", id="town", **PLACE)
    return db


def globe(size, seed):
    rng = np.random.default_rng(seed)
    places = pd.DataFrame({"lat": np.degrees(np.arcsin(rng.uniform(-1, 1, size))), "lon": rng.uniform(-180, 180, size)})
    return places.assign(size=rng.random(size), label=np.where(np.sin(np.radians(3 * places.lon)) > 0, "a", "b"))


def embedded(size, seed, length=12):
    rng = np.random.default_rng(seed)
    topics = rng.integers(0, 3, size)
    vectors = np.random.default_rng(0).normal(size=(3, length))[topics] + rng.normal(size=(size, length))
    return pd.DataFrame({"size": rng.random(size), "emb": list(vectors), "label": [f"t{each}" for each in topics]})


def test_kilometres_agree_with_scikit_learn_through_a_stored_index(db, monkeypatch):
    examples, queries = globe(3000, 0), globe(600, 1)
    queries.loc[:3, ["lat", "lon"]] = [[90, 0], [-90, 77], [0, 180], [0, -180]]
    db.load("d", examples, label="label", ignore="size", **PLACE)
    monkeypatch.setattr(planning.points, "in_memory", None)
    monkeypatch.setattr(costs, "_MATRIX_PAIR", 1)
    found = db.neighbours("d", queries, k=3, scale="none")
    true = RADIUS * haversine_distances(*(np.radians(each[["lat", "lon"]]) for each in (queries, examples)))
    assert found["distance"] == pytest.approx(np.sort(true)[:, :3].ravel(), rel=1e-9)


def test_a_stored_index_serves_a_search_without_the_location_and_takes_appends(db):
    db.load("d", globe(3000, 0), label="label", **PLACE)
    db.load("d", globe(200, 2), append=True)
    db.weights.set("d", "sizes", place=0)
    for weights in None, "sizes":
        found, scanned = (db.neighbours("d", globe(40, 1), weights=weights, search=way) for way in ("auto", "scan"))
        assert found.to_arrow() == scanned.to_arrow()


@pytest.mark.parametrize(("stored", "asked"), [((90, 10), (90, -120)), ((5, 180), (5, -180)), ((5, 350), (5, -10))])
def test_one_place_written_in_two_ways_is_at_0(db, stored, asked):
    db.load("d", pd.DataFrame([stored, (0, 0)], columns=["lat", "lon"]), **PLACE)
    assert db.neighbours("d", query={"place": asked}, scale="none")["distance"][0] == pytest.approx(0, abs=1e-10)


def test_the_date_line_changes_neither_the_scale_nor_who_is_an_outlier(towns):
    moved = pd.read_csv("towns.csv").assign(lon=lambda frame: frame.lon % 360 - 170)
    towns.load("moved", moved, label="side", id="town", **PLACE)
    found = towns.classify("towns", query={"lat": -17, "lon": -179.9}, k=2)
    assert found["nearest"] == pytest.approx(towns.classify("moved", query={"lat": -17, "lon": 10.1}, k=2)["nearest"])
    assert found["outlier"] == [False]
    assert towns.classify("towns", query={"lat": 17, "lon": 179})["reason"][0].startswith("lat far outside")
    assert towns.classify("moved", query={"lat": -17, "lon": 60})["reason"][0].startswith("lon far outside")


@pytest.mark.parametrize(
    "typed",
    [
        "-q place=-17,179.5",
        "-q 'place=(-17, 179.5)'",
        "-q 'PLACE=[-17, 179.5]'",
        "-q 'place=-17,0;179,5'",
        "-q 'place=-17 179,5'",
        "-q 'place=(-17,0, 179,5)'",
    ],
)
def test_a_place_may_be_typed_as_one_value(typed):
    run(f"load towns {write('towns.csv', TOWNS)} --label side --id town --location place=lat,lon")
    assert rows(f"neighbours towns {typed}") == rows("neighbours towns -q lat=-17 -q lon=179.5")


def test_nearest_takes_a_place_or_its_parts(towns):
    expected = towns.neighbours("towns", query={"place": "-17 179.5"}, k=5)["distance"]
    for typed in "{'place': '-17, 179.5'}", "{'lat': '-17', 'lon': '179.5'}":
        assert towns.sql(f"FROM nearest('towns', MAP {typed})")["distance"] == pytest.approx(expected)
    with pytest.raises(knndb.KnnError, match="swapped"):
        towns.sql("FROM nearest('towns', MAP {'place': '179.5, -17'})")


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda db: db.load("d", "towns.csv", location={"place": "lon,lat"}), "row 2: '178.44' .* swapped"),
        (lambda db: db.neighbours("towns", query={"lat": 179, "lon": -17}), "swapped"),
        (lambda db: db.neighbours("towns", query={"lat": 1, "lon": 400}), "is no longitude"),
        (lambda db: db.neighbours("towns", query={"place": "Suva"}), "needs a latitude and a longitude"),
        (lambda db: db.neighbours("towns", query={"place": "17,5,179,5"}), "needs a latitude and a longitude"),
        (lambda db: db.load("d", "towns.csv", location={"place": "lat"}), "a name and two columns"),
        (lambda db: db.load("d", "towns.csv", location={"town": "lat,lon"}), "a name that no column has"),
        (lambda db: db.load("d", "towns.csv", location={"place": "lat,lat"}), "both --location and --location"),
        (lambda db: db.load("d", "towns.csv", label="lat", **PLACE), "both --location and --label"),
        (lambda db: db.load("towns", "towns.csv", append=True, location={"place": "lon,lat"}), "--location differs"),
        (lambda db: db.weights.set("towns", "w", lat=2), "part of 'place'"),
        (lambda db: db.attributes.set("towns", "lat", type="nominal"), "part of 'place'"),
        (lambda db: db.attributes.set("towns", "place", type="nominal"), "only --compare or --keep"),
        (lambda db: db.neighbours("towns", "towns.csv", where="example.place = query.place"), r"Use km\("),
        (lambda db: db.neighbours("towns", "towns.csv", where="km(example.lat, query.lat) < 1"), "two locations"),
        (lambda db: db.neighbours("towns", "towns.csv", metric="cosine"), "numbers only"),
    ],
)
def test_mistakes_are_named(towns, act, message):
    with pytest.raises(knndb.KnnError, match=message):
        act(towns)


def test_km_in_a_condition_and_in_the_contributions(towns):
    where = "KM(example.place, query.\"place\") < 200 AND 'km(' <> ''"
    found = towns.neighbours("towns", query={"place": "-17,179.9"}, where=where)
    assert found["example"] == ["Labasa", "Vanua Balavu", "Lakeba"]
    true = RADIUS * haversine_distances(np.radians([[-17, 179.9]]), np.radians([[-16.43, 179.36]]))[0]
    assert towns.sql("SELECT min(km) AS km FROM contributions")["km"] == pytest.approx(true)
    assert towns.sql(towns.runs.sql(found.name))["example"] == found["example"]


def test_a_kept_location_still_filters(db):
    db.load("d", globe(50, 0), label="label", keep="place", **PLACE)
    where = "km(example.place, query.place) < 3000"
    found = db.neighbours("d", query={"size": 0.5, "place": "0,0"}, k=50, where=where)
    assert 0 < len(found) < 10
    db.attributes.set("d", "place", compare=True)
    assert db.weights.set("d", "w", place=2)["attribute"] == ["place", "size"]


def test_explain_gives_kilometres_and_a_map(towns):
    found = towns.classify("towns", query={"place": "-16.5,179.4"}, k=1)
    report = towns.explain(found, 1, plot="map.svg")
    assert "8.88 km" in str(report)
    assert report.rival["example"] == "Vanua Balavu"
    assert "km north" in Path("map.svg").read_text()


def test_the_map_is_true_across_the_date_line_and_at_a_pole():
    degree = RADIUS * np.pi / 180
    assert east_and_north(np.array([0, 179.5]), np.array([[0, -179.5], [-1, 179.5]])) == pytest.approx(
        np.array([[degree, 0], [0, -degree]]), abs=1e-6
    )
    assert east_and_north(np.array([89.5, 0]), np.array([[89.5, 180]])) == pytest.approx(
        np.array([[0, degree]]), abs=1e-6
    )


def test_a_centroid_is_on_the_right_side_of_the_globe(db):
    places = pd.DataFrame({"lat": [10, 10, 0], "lon": [179, -179, 0], "label": ["a", "a", "b"]})
    db.load("d", places, label="label", **PLACE)
    found = db.classify("d", query={"place": "10,180"}, prototypes="centroid", scale="none")
    assert found["prediction"] == ["a"] and found["nearest"][0] < 1
    assert db.explain(found, 1).contributions[0]["km"] == pytest.approx(found["nearest"][0])


def test_vectors_agree_with_scikit_learn_and_weigh_as_one_attribute(db):
    examples, queries = embedded(200, 0), embedded(10, 1)
    report = db.load("d", examples, label="label", range={"size": (0, 1)})
    assert [(row["column"], row["type"]) for row in report][:2] == [("size", "numeric"), ("emb", "vector")]
    assert db.sql("SELECT attribute FROM attributes ORDER BY position")["attribute"] == ["size", "emb"]
    sizes = np.abs(queries["size"].to_numpy()[:, None] - examples["size"].to_numpy())
    true = (cosine_distances(np.stack(queries.emb), np.stack(examples.emb)) + sizes) / 2
    assert db.neighbours("d", queries, k=3)["distance"] == pytest.approx(np.sort(true)[:, :3].ravel())


@pytest.mark.thorough
def test_long_vectors_go_through_principal_components_and_stay_exact(db):
    examples, queries = embedded(2000, 0, length=300), embedded(12, 1, length=300)
    for frame in examples, queries:
        frame["emb"] = [vector / np.arange(1, 301) for vector in frame.emb]
    examples.at[7, "emb"] = queries.at[2, "emb"] = None
    db.load("d", examples, label="label")
    assert db.neighbours("d", queries).to_arrow() == db.neighbours("d", queries, search="scan").to_arrow()


@pytest.mark.thorough
@pytest.mark.parametrize("metric", ["cosine", "euclidean", "gower", "hamming"])
def test_under_a_named_metric_the_numbers_of_a_vector_count(db, metric):
    examples, queries = embedded(60, 0), embedded(2, 1)
    db.load("whole", examples, label="label")
    db.load("apart", examples, label="label", numeric="emb_0")
    db.weights.set("whole", "w", emb=2)
    db.weights.set("apart", "w", {f"emb_{at}": 2 for at in range(12)})
    found = db.classify("whole", queries, metric=metric, weights="w")
    expected = db.neighbours("apart", queries, metric=metric, weights="w")["distance"]
    assert (
        db.sql("SELECT distance FROM neighbours WHERE run = ? ORDER BY query, distance", [found.name])["distance"]
        == expected
    )
    assert db.sql(db.runs.sql(found.name))["prediction"] == found["prediction"]
    assert "emb_11" in db.explain(found, 1).contributions["attribute"]
    typed = [["size", "emb"], [str(queries["size"][0]), str(queries.emb[0].tolist())], metric]
    nearest = db.sql("FROM nearest('whole', MAP(?, ?), metric := ?, weights := 'w')", typed)
    assert nearest["distance"][:5] == pytest.approx(expected[:5])


@pytest.mark.parametrize("length", [11, 13])
def test_a_vector_of_another_length_is_refused(db, length):
    db.load("d", embedded(20, 0), label="label")
    with pytest.raises(knndb.KnnError, match=f"have {length} numbers, and the dataset's 12"):
        db.classify("d", embedded(2, 1, length))


def test_queries_may_all_lack_the_vector(db):
    db.load("d", embedded(20, 0), label="label")
    found = db.classify("d", embedded(2, 1).assign(emb=None))
    assert min(found["nearest"]) >= 0.5
    assert {"attribute": "emb", "value": None, "problem": "missing"} in db.explain(found, 1).warnings


@pytest.mark.parametrize("file", ["out.csv", "out.parquet", "out.jsonl", "out.xlsx"])
def test_an_exported_vector_loads_as_one(file):
    with knndb.open("knndb.duckdb") as db:
        examples = embedded(20, 0)
        examples.at[3, "emb"] = None
        db.load("d", examples, label="label")
    run(f"datasets export d -o {file}")
    with knndb.open("knndb.duckdb") as db:
        db.load("again", file, label="label")
        found, expected = (db.neighbours(name, embedded(3, 1))["distance"] for name in ("again", "d"))
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("method", ["centroid", "medoid", "cnn"])
def test_prototypes_of_vectors(db, method):
    db.load("d", embedded(150, 0), label="label", ignore="size")
    db.prototypes("d", "few", method=method)
    assert db.evaluate("few", embedded(100, 1), k=1).accuracy > 0.8


@pytest.mark.thorough
@pytest.mark.parametrize(("make", "meaning", "name"), [(globe, PLACE, "place"), (embedded, {}, "emb")])
def test_a_weight_is_learned(db, make, meaning, name):
    db.load("d", make(500, 0), label="label", **meaning)
    for method in "mutual-info", "relieff", "nca":
        weights = db.weights.learn("d", method, method=method)
        assert weights["weight"][weights["attribute"].index(name)] == 1
    db.tune("d", metric="learned", save="best")
    assert db.models.show("d", "best", plot="model.png").attributes[0]["attribute"] == name
    found = db.classify("d", make(200, 1), model="best")
    assert np.mean(np.array(found["prediction"]) == make(200, 1).label) > 0.85
    assert db.sql(db.runs.sql(found.name))["prediction"] == found["prediction"]


def test_the_estimators_take_locations_and_vectors():
    examples = globe(100, 0).assign(emb=embedded(100, 0).emb).drop(columns="label")
    model = KNNClassifier(k=1, **PLACE).fit(examples, np.arange(100) % 3)
    assert {row["column"]: row["type"] for row in model.columns_}.items() >= {("place", "location"), ("emb", "vector")}
    assert model.predict(examples[:6]).tolist() == [0, 1, 2, 0, 1, 2]


@pytest.mark.thorough
@pytest.mark.parametrize(("make", "meaning", "column"), [(globe, PLACE, "lat"), (embedded, {}, "emb")])
def test_a_distance_is_learned_when_some_values_are_missing(db, make, meaning, column):
    examples, queries = (make(size, seed) for size, seed in ((300, 0), (40, 1)))
    for table in examples, queries:
        table[column] = table[column].where(table.index % 10 > 0, None)
    db.load("d", examples, label="label", **meaning)
    db.tune("d", metric="learned", save="best")
    found = db.neighbours("d", queries, model="best", k=3)
    assert found["example"] == db.neighbours("d", queries, model="best", k=3, search="scan")["example"]
    assert db.sql(db.runs.sql(found.name))["distance"] == pytest.approx(found["distance"])


@pytest.mark.parametrize("gap", ["NA", "?", "nan"])
def test_a_whole_place_or_vector_may_be_spelled_as_missing(db, gap):
    db.load("d", globe(20, 0).assign(emb=embedded(20, 0).emb), label="label", **PLACE)
    text = 'place,emb,size\n"10, 20",{0},0.1\n{0},{0},0.9\n'
    found, expected = (db.neighbours("d", write("asked.csv", text.format(each)))["distance"] for each in (gap, ""))
    assert found == expected


def test_a_file_without_the_vector_is_told_its_name(db):
    db.load("d", embedded(20, 0), label="label")
    with pytest.raises(knndb.KnnError, match=r"has no column 'emb'\."):
        db.classify("d", embedded(2, 1).drop(columns="emb"))
    with pytest.raises(knndb.KnnError, match=r"has no column 'emb'\."):
        db.load("d", embedded(2, 1).drop(columns="emb"), append=True)


def test_impute_gives_a_vector_back_as_one_column(db):
    db.load("d", embedded(20, 0), label="label")
    asked = embedded(3, 1).assign(size=[0.5, None, 0.1])
    assert db.impute("d", asked)["emb"] == [list(vector) for vector in asked.emb]
