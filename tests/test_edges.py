"""Unusual but lawful data, where a plausible shortcut would give a wrong answer."""

import unicodedata

import pytest
from conftest import write

import knndb
from knndb.common.text import fold
from knndb.storage import templates


def records(names, *rows):
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


def test_an_example_with_nothing_in_common_with_its_class_is_not_its_medoid(db):
    rows = [(x, None, "a") for x in range(1, 6)] + [(None, 7, "a")] + [(x, x, "b") for x in (20, 21, 22)]
    db.load("d", records("x z y", *rows), label="y")
    assert db.neighbours("d", query={"x": 2}, metric="gower", prototypes="medoid")["example"] == ["3"]


@pytest.mark.parametrize("weight", [0.01, 1, 100])
def test_a_gap_under_cosine_does_not_grow_with_the_weights(db, weight):
    db.load("d", records("a b", (1, None), (-1, -1), (1, 0)))
    db.weights.set("d", "w", a=weight, b=weight)
    expected = pytest.approx([1 - 0.5**0.5, ((1 - 0.5**0.5) ** 2 + 1) / 2, 2])
    assert db.neighbours("d", query={"a": 1, "b": 1}, metric="cosine", weights="w")["distance"] == expected
    macro = db.sql("FROM nearest('d', MAP {'a': '1', 'b': '1'}, metric := 'cosine', weights := 'w')")
    assert macro["distance"] == expected


@pytest.mark.parametrize("scale", ["none", "rank"])
def test_local_distances_rebuild_a_cosine(db, scale):
    db.load("d", records("a b", (1, 5), (2, 6), (3, 9), (7, 7), (0, 8), (0.3, 0.9)))
    db.neighbours("d", query={"a": 3, "b": 9}, metric="cosine", scale=scale, k=5)
    rebuilt = db.sql(
        "SELECT distance, sum(local_distance ** 2) / 2 AS half, sum(share) AS shares "
        "FROM contributions JOIN neighbours USING (run, query, example) GROUP BY example, distance"
    )
    assert rebuilt["half"] == pytest.approx(rebuilt["distance"])
    assert rebuilt["shares"] == pytest.approx([float(distance > 0) for distance in rebuilt["distance"]])


def test_an_edit_distance_is_from_the_query_s_own_text(db):
    db.load("d", records("word", ["Strase"], ["Straßen"]))
    db.attributes.set("d", "word", distance="edit")
    found = db.neighbours("d", records("word", ["Straße"], ["Strasse"], ["Strasse"]), k=1, ties="cut")
    assert found["example"] == ["2", "1", "1"]
    assert db.sql("SELECT local_distance FROM contributions ORDER BY query")["local_distance"] == found["distance"]


def test_one_query_s_id_does_not_change_how_another_s_compares(db):
    db.load("d", records("id x", *((number, number) for number in (2, 9, 10, 11))))
    queries = records("id x", ("10", 0), ("new", 0))
    assert db.neighbours("d", queries, where="example.id < query.id")["example"] == ["2", "9"]
    assert len(db.neighbours("d", queries, where="example.id <> query.id")) == 3 + 4


def test_centroids_have_no_ids_to_filter_by(penguins):
    with pytest.raises(knndb.UsageError, match="no ids"):
        penguins.classify("penguins", query={"year": 2008}, prototypes="centroid", where="example.id > 0")


def test_neighbouring_floats_are_not_copies(db):
    db.load("d", records("x y", (0.3, "a"), (9.0, "b"), *[(0.1 + 0.2, None)] * 400), label="y")
    assert db.classify("d", query={"x": 0.3}, k=1, ties="cut")["prediction"] == ["a"]


def test_all_within_the_tolerance_of_the_kth_tie_with_it(db):
    db.load("d", records("x", [1e9], [1e9 + 0.6], [1e9 + 1.2], [1e9 + 1.8]))
    assert db.neighbours("d", query={"x": 0}, metric="manhattan", k=2)["rank"] == [1, 1, 2]
    assert db.sql("FROM nearest('d', MAP {'x': '0'}, metric := 'manhattan', k := 2)")["rank"] == [1, 1, 2]


def test_the_draw_tells_apart_values_that_differ_in_case_where_case_is_kept(db):
    drawn = []
    for words in ["Aa", "AA", "aa"], ["aa", "Aa", "AA"]:
        db.load("d", records("gene", *zip(words)), case="keep", replace=True)
        drawn.append(words[int(db.neighbours("d", query={"gene": "x"}, k=1, ties="cut")["example"][0]) - 1])
    assert drawn[0] == drawn[1]


def test_two_digit_years_turn_at_1969_however_the_month_is_written(db):
    db.load("d", write("in.csv", "seen\n5 Mar 75\n25/03/75\n5 Mar 68\n5 Mar 1968\n"))
    assert db.datasets.export("d")["seen"] == ["1975-03-05", "1975-03-25", "2068-03-05", "1968-03-05"]


def test_the_macro_reads_a_value_as_the_search_does_or_refuses_it(db):
    db.load("d", records("x at", (1, "2024-01-01T10:00+02:00"), (5, "2024-01-01T12:00+02:00")), na=["-999"])
    expected = db.neighbours("d", query={"x": "-999.0", "at": "2024-01-01T10:00+02:00"})
    found = db.sql("FROM nearest('d', MAP {'x': '-999.0', 'at': '2024-01-01 08:00'})")
    assert (found["example"], found["distance"]) == (expected["example"], expected["distance"])
    for values, message in ("'at': '2024-01-01T10:00:00+02:00'", "UTC"), ("'x': 'inf'", "finite"):
        with pytest.raises(knndb.KnnError, match=message):
            db.sql(f"FROM nearest('d', MAP {{{values}}})")


def test_a_weight_follows_its_attribute_into_another_letter_case(db):
    db.load("d", records("Straße x", (1, 2), (3, 4)))
    db.weights.set("d", "w", {"Straße": 5})
    db.load("d", records("STRASSE x", (1, 2), (3, 4)), replace=True)
    assert db.sql("SELECT weight FROM weights ORDER BY weight")["weight"] == [1, 5]


@pytest.mark.parametrize(
    ("weighted", "header", "distance"),
    [("a b", "A\N{NO-BREAK SPACE}b", 7), ("k\N{LATIN SMALL LETTER DOTLESS I}r", "kir", 3), ("kir", "KIR", 7)],
)
def test_the_search_the_view_and_the_macro_match_a_weight_by_one_rule(db, weighted, header, distance):
    db.load("d", [{weighted: 1, "x": 2}])
    db.weights.set("d", "w", {weighted: 5, "x": 1})
    db.load("d", [{header: 1, "x": 2}], replace=True)
    assert db.neighbours("d", query={header: 0, "x": 0}, metric="manhattan", weights="w")["distance"] == [distance]
    in_sql = db.sql("FROM nearest('d', MAP {?: '0', 'x': '0'}, metric := 'manhattan', weights := 'w')", [header])
    assert in_sql["distance"] == [distance]
    assert sum(db.sql("FROM weights")["weight"]) == sum(db.weights.show("d", "w")["weight"]) == distance - 1


def test_sql_folds_every_character_as_python_does(penguins):
    known = [chr(code) for code in range(1, 0x20000) if unicodedata.category(chr(code)) not in ("Cn", "Cs", "Co")]
    texts = [f"a{each}b" for each in known if each.lower() != each.upper() or not each.isalnum()]
    fragments = templates._environment("duckdb").get_template("fragments.sql").module
    found = penguins.sql(f"SELECT text, {fragments.folded('text')} AS key FROM unnest(?) AS given(text)", [texts])
    assert [row["text"] for row in found if row["key"] != fold(row["text"])] == []


def test_the_macro_knows_one_column_s_code_for_a_gap(db):
    db.load("d", records("glucose age", (0, 0), (90, 5), (120, 9)), na=["glucose=0"])
    db.load("d", records("glucose age", (100, 7)), na=["glucose=0"], append=True)
    expected = db.neighbours("d", query={"glucose": 0, "age": 0})
    assert db.sql("FROM nearest('d', MAP {'glucose': '0.0', 'age': '0'})")["distance"] == expected["distance"]
    assert expected["distance"][0] == 0.5
