"""Texts and tags. test_conformance.py takes their distances through every shortlist and view."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import rows, run, write
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import MultiLabelBinarizer

import knndb
from knndb.search.shortlists.base import Shortlist
from knndb.sklearn import KNNClassifier

FILMS = """title,genres,year,verdict
A long night in the city,Crime|Drama,1995,good
Night of the dead,Horror,1968,bad
City lights,Comedy|Romance,1931,good
Love in the city,Comedy|Romance|Horror,2001,bad
,Drama,1980,good
"""
AS_LISTS = {"label": "verdict", "text": "title", "tags": "genres"}


def local_distances(db, values, query, **meaning):
    db.load("d", pa.table({"it": values}), replace=True, **meaning)
    found = db.neighbours("d", query={"it": query}, k=len(values))
    shown = db.sql("SELECT example, local_distance FROM contributions WHERE run = ?", [found.name])
    by_example = dict(zip(found["example"], found["distance"], strict=True))
    assert dict(zip(shown["example"], shown["local_distance"], strict=True)) == pytest.approx(by_example)
    return [by_example[str(number)] for number in range(1, len(values) + 1)]


def remarks(size, seed):
    """One word in each tells its class, among many that tell nothing."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(["for", "against"], size)
    telling = [f"{label}{rng.integers(8)}" for label in labels]
    noise = [" ".join(f"w{at}" for at in rng.integers(0, 40, 12)) for _ in labels]
    texts = [f"{word} {rest}" for word, rest in zip(telling, noise, strict=True)]
    return [{"remark": text, "size": rng.random(), "label": label} for text, label in zip(texts, labels, strict=True)]


def test_text_agrees_with_scikit_learn(db):
    texts = ["The cat, the CAT and the hat.", "A dog's life", "cat_dog 42", "Ünïcode café", "!!!"]
    query = "the cat met the dog in a CAFÉ, unheard of"
    words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"[^\W_]+").fit(texts)
    true = cosine_distances(words.transform([query]), words.transform(texts))[0]
    assert local_distances(db, texts, query, text="it") == pytest.approx(true, abs=1e-12)


def test_tags_agree_with_scipy(db):
    lists = [["a", "b"], ["b", "c", "d"], ["e"], []]
    flags = MultiLabelBinarizer().fit_transform([["a", "b", "new"], *lists]).astype(bool)
    true = cdist(flags[:1], flags[1:], "jaccard")[0]
    assert local_distances(db, lists, "a|b|new") == pytest.approx(true)


@pytest.mark.parametrize("case", ["ignore", "keep"])
@pytest.mark.parametrize(
    ("text", "same"),
    [("Straße frei", "frei STRASSE"), ("caf\u00e9 \uff21\uff22", "ab cafe\u0301"), ("ΟΔΟΣ μου", "μου οδος")],
)
def test_words_are_folded(db, text, same, case):
    assert local_distances(db, [text, "other"], same, text="it", case=case) == [0, 1]


def test_a_script_without_spaces_goes_by_pairs_of_characters(db):
    db.load("d", pa.table({"it": ["東京タワーは高いiPhone", "京都", "猫"]}), text="it")
    found = db.neighbours("d", query={"it": "iphone東京のタワー。猫"}, k=3)
    shared = db.sql(
        "SELECT list_sort(in_common) AS words FROM contributions WHERE run = ? ORDER BY example", [found.name]
    )
    assert shared["words"] == [["iphone", "タワ", "ワー", "東京"], [], ["猫"]]


def test_marks_stay_in_their_words(db):
    assert local_distances(db, ["किताब", "कातिब"], "किताब पढ़ो", text="it") == [0, 1]


@pytest.mark.parametrize(
    "written",
    ["Sci Fi|drama", " DRAMA ; sci  fi;", "drama,Sci Fi,drama", '["Sci Fi", "dr\\u0061ma"]', "['drama', 'Sci Fi']"],
)
def test_tags_may_be_written_in_many_ways(db, written):
    assert local_distances(db, ["Drama|Sci Fi", "Drama"], written, tags="it") == [0, 0.5]


def test_a_tag_in_a_list_may_hold_a_separator(db):
    assert local_distances(db, [["crime, true"], ["crime", "true"]], ["Crime, true"]) == [0, 1]


def test_a_query_that_shares_nothing_keeps_the_same_ties_as_a_scan_and_compares_few(db, monkeypatch):
    db.load("d", remarks(3000, 0), label="label", text="remark", ignore="size")
    scanned = db.neighbours("d", query={"remark": "unheard"}, search="scan")
    compared, pair = [], Shortlist.pair
    monkeypatch.setattr(Shortlist, "pair", lambda *given: compared.append(len(given[2])) or pair(*given))
    assert db.neighbours("d", query={"remark": "unheard"}).to_arrow() == scanned.to_arrow()
    assert compared == [205]


@pytest.mark.parametrize("where", ["example.size > query.size", "example.remark LIKE 'for1 %'", "example.size < 0.001"])
def test_a_condition_leaves_the_search_exact(db, where):
    db.load("d", remarks(1500, 0), label="label", text="remark")
    found, scanned = (db.neighbours("d", remarks(30, 1), where=where, search=way) for way in ("auto", "scan"))
    assert len(found) and found.to_arrow() == scanned.to_arrow()


def test_an_append_gives_what_one_load_does_and_an_old_run_keeps_its_weights(db):
    cases, queries = remarks(60, 0), remarks(5, 1)
    db.load("whole", cases, label="label", text="remark")
    db.load("grown", cases[:20], label="label", text="remark")
    early = db.neighbours("grown", queries)
    parts = "SELECT * FROM contributions WHERE run = ? ORDER BY ALL"
    before = db.sql(parts, [early.name]).to_arrow()
    db.load("grown", cases[20:], append=True)
    assert db.neighbours("grown", queries).to_arrow() == db.neighbours("whole", queries).to_arrow()
    assert db.sql(parts, [early.name]).to_arrow() == before


def test_a_removed_text_leaves_none_of_its_words_behind():
    db = knndb.open("d.duckdb")
    db.load("d", pa.table({"it": ["common secret", "common other"]}), text="it")
    db.runs.drop(db.neighbours("d", query={"it": "common"}).name)
    db.examples.remove("d", ["1"])
    db.compact()
    assert sorted(db.sql("SELECT item FROM _knndb.vocabularies")["item"]) == ["common", "other"]
    assert sorted(db.sql("SELECT spelling FROM _knndb.words")["spelling"]) == ["", "common other"]
    db.datasets.drop("d")
    assert not len(db.sql("FROM _knndb.vocabularies"))
    db.close()


def test_an_attribute_can_become_text_or_tags(db):
    path, query = write("films.csv", FILMS), {"title": "city night", "genres": "Comedy"}
    db.load("named", path, **AS_LISTS)
    assert "--tags genres" in " ".join(db.load("changed", path, label="verdict").notes)
    db.attributes.set("changed", "title", type="text")
    db.attributes.set("changed", "genres", type="tags")
    assert db.neighbours("changed", query=query).to_arrow() == db.neighbours("named", query=query).to_arrow()


def test_free_text_is_compared_only_if_it_is_named_or_alone(db):
    beside = db.load("beside", remarks(60, 0), label="label")
    assert beside.attributes[0]["role"] == "kept" and "--text remark" in beside.notes[0]
    alone = db.load("alone", remarks(60, 0), label="label", ignore="size")
    assert (alone.attributes[0]["role"], alone.attributes[0]["type"]) == ("compared", "text")


def test_explain_shows_the_words_and_tags_in_common():
    run(f"load films {write('films.csv', FILMS)} --label verdict --text title --tags genres")
    run("classify films -q 'title=The city by night' -q genres=drama,comedy -q year=1990 -k 2 --run r")
    shown = run("explain r 1 --format table").stdout
    assert "night, city, the" in shown
    assert "tags in common" in shown
    assert "No example has" not in shown
    assert [row["in_common"] for row in rows("explain r 1") if row["attribute"] == "genres"] == [
        "['drama']",
        "['comedy']",
    ]


@pytest.mark.parametrize("method", ["centroid", "medoid"])
def test_a_prototype_is_the_most_typical_value(db, method):
    values = ["red apple", "red apple pie", "apple tart", "blue sky", "blue sea", "blue sky sea"]
    db.load("d", pa.table({"it": values, "label": list("aaabbb")}), label="label", text="it")
    db.prototypes("d", "few", method=method)
    assert sorted(db.sql("SELECT value FROM example_values WHERE dataset = 'few'")["value"]) == [
        "blue sky sea",
        "red apple",
    ]
    query = {"it": "apple sea sky"}
    assert (
        db.neighbours("few", query=query)["distance"][0]
        == db.neighbours("d", query=query, prototypes=method)["distance"][0]
    )


@pytest.mark.parametrize("method", ["mutual-info", "relieff", "nca"])
def test_weights_are_learned_for_text(db, method):
    cases = [dict(each, remark=" ".join(each["remark"].split()[:2])) for each in remarks(300, 0)]
    db.load("d", cases, label="label", text="remark")
    remark, size = db.weights.learn("d", "w", method=method)["weight"]
    assert remark == 1 and size < 0.5


@pytest.fixture(scope="module")
def learned():
    with knndb.open(":memory:") as db:
        db.load("d", remarks(400, 0), label="label", text="remark")
        db.tune("d", metric="learned", save="best")
        yield db


def test_words_earn_points_in_a_learned_distance(learned):
    assert learned.evaluate("d", remarks(200, 1), model="best").accuracy > 0.97
    assert learned.evaluate("d", remarks(200, 1)).accuracy < 0.9


def test_every_way_to_a_learned_distance_gives_the_same(learned):
    [query] = ({"remark": each["remark"] + " unheard", "size": each["size"]} for each in remarks(1, 2))
    learned.load("d", [{"remark": "unheard for1", "size": 0.5, "label": "for"}], append=True)
    found = learned.neighbours("d", query=query, model="best", k=5)
    assert found.to_arrow() == learned.neighbours("d", query=query, model="best", k=5, search="scan").to_arrow()
    typed = [list(query), list(map(str, query.values()))]
    nearest = learned.sql("FROM nearest('d', MAP(?, ?), model := 'best', k := 5)", typed)
    assert nearest["distance"] == pytest.approx(found["distance"])
    assert learned.sql(learned.runs.sql(found.name))["distance"] == pytest.approx(found["distance"])
    sums = "SELECT sum({}) AS total FROM {} WHERE run = ? AND attribute LIKE ? GROUP BY example ORDER BY total"
    terms = learned.sql(sums.format("weight * local_distance", "contributions"), [found.name, "%"])
    assert terms["total"] == pytest.approx(found["distance"])
    of_score = learned.sql(sums.format("contribution", "contributions"), [found.name, "(score)"])
    assert learned.sql(sums.format("contribution", "score_parts"), [found.name, "%"])["total"] == pytest.approx(
        of_score["total"]
    )


def test_tags_adjust_a_label(db):
    rng = np.random.default_rng(0)
    sales = [{"extras": list(rng.choice(["pool", "garage", "view", "attic"], 2, replace=False))} for _ in range(200)]
    sales = [dict(each, price=100 + 50 * ("pool" in each["extras"]) + rng.normal()) for each in sales]
    db.load("d", sales, label="price")
    where = "example.extras NOT LIKE '%pool%'"
    found = db.regress("d", query={"extras": "pool|view"}, adjust=True, where=where)
    assert found["prediction"] == pytest.approx([150], abs=3)
    assert db.sql(db.runs.sql(found.name))["prediction"] == pytest.approx(found["prediction"])
    gaps = (
        "SELECT amount - (adjusted - label_number) AS gap FROM adjustments JOIN neighbours USING (run, query, example)"
    )
    assert np.abs(db.sql(gaps)["gap"]).max() < 1e-9


def test_impute_fills_tags_and_leaves_text(db):
    db.load("films", write("films.csv", FILMS), **AS_LISTS)
    [filled] = db.impute("films", [{"title": None, "genres": None, "year": 1969}], k=1)
    assert (filled["title"], filled["genres"]) == (None, "Horror")


def test_the_estimators_take_text_and_lists():
    frame = pd.DataFrame({"title": ["red apple", "blue sky"], "kinds": [["fruit", "round"], ["weather"]]})
    model = KNNClassifier(k=1, text=["title"]).fit(frame, ["food", "sky"])
    assert [row["type"] for row in model.columns_] == ["text", "tags"]
    asked = pd.DataFrame({"title": ["grey sky", None], "kinds": [["storm"], ["round"]]})
    assert model.predict(asked).tolist() == ["sky", "food"]


@pytest.mark.parametrize("where", [None, "example.year > 1950"])
def test_gaps_are_skipped_when_every_attribute_has_some(db, where):
    db.load("films", write("films.csv", FILMS + "Dead city,,1990,bad\n"), keep="year", **AS_LISTS)
    asked = {"query": {"title": "dead night", "genres": "Drama"}, "k": 3, "missing": "skip", "where": where}
    found, scanned = (db.neighbours("films", search=search, **asked) for search in ("auto", "scan"))
    assert (found["example"], found["distance"]) == (scanned["example"], scanned["distance"])


@pytest.mark.parametrize("asked", [[[], []], [[7], [7, 8]], [[7, 8], [8, 9]]])
def test_lists_that_were_tags_in_fitting_stay_tags(asked):
    model = KNNClassifier(k=1).fit(pd.DataFrame({"tags": [["7", "8"], ["a"], []]}), ["numbers", "word", "none"])
    assert model.predict(pd.DataFrame({"tags": asked})).tolist() == ["numbers" if asked[0] else "none"] * 2
