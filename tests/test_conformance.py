"""Every registered local distance agrees with its reference in each shortlist, the scan and the views.

A curve has no reference until it is learned, so test_learned_distance.py takes it through the same paths.
"""

import functools
import importlib
import math
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pytest
import random_data
import reference
from conftest import force_shortlist
from distance_cases import Case, tags
from test_search import check_against

import knndb
from knndb.columns.schema import Attribute
from knndb.distances import local, registry
from knndb.index import layout
from knndb.options import local_distances
from knndb.search.batch import QueryBatch
from knndb.search.shortlists.base import Shortlist
from knndb.storage import formats, templates

pytestmark = pytest.mark.thorough

GIVEN_KINDS = [kind for kind in local_distances.KINDS if kind not in local_distances.LEARNED]
# Enough examples to get a stored index, and enough queries to get one in memory under weights unlike its own.
EXAMPLES, QUERIES, K = 2000, 42, 5
WEIGHTS = {"alone": {"it": 2, "x": 0, "y": 0, "colour": 0}, "mixed": {"it": 0.7, "colour": 0.5}}
SUM, SQUARES, LARGEST = {"metric": "mixed"}, {"metric": "heom"}, {"metric": "chebyshev"}
SKIPPING = {"metric": "gower", "missing": "skip"}
# Any two of gaps or none, alone or mixed, and sum, squares or largest come together somewhere.
FORMS = {
    ("whole", "alone"): [SUM, SQUARES, LARGEST],
    ("whole", "mixed"): [SQUARES],
    ("gaps", "alone"): [SUM],
    ("gaps", "mixed"): [SUM, SQUARES, LARGEST, SKIPPING],
}


def case_of(kind):
    file = f"tests/distance_cases/{kind}.py"
    if not (Path(__file__).parent.parent / file).exists():
        pytest.fail(
            f"Add {file}, with CASE = Case(values, reference=...) for the distance {kind!r}; edit.py shows how."
        )
    case = importlib.import_module(f"distance_cases.{kind}").CASE
    if kind in local_distances.NAMED and case.reference is None:
        pytest.fail(f"Give the CASE of {file} a `reference`: the distance between two values, in plain Python.")
    return case


def table(case, seed, size, gaps, is_query):
    rng = np.random.default_rng(seed)
    columns = {
        "it": case.values(rng, size, is_query),
        "x": rng.random(size).round(3),
        "y": rng.random(size).round(3),
        "colour": rng.choice(["red", "green", "blue"], size).astype(object),
    }
    for column in columns.values():
        column[rng.random(size) < gaps] = None
    labels = rng.choice(["a", "b", "c"], size).astype(object)
    formula = case.fitted_reference(columns["it"]) if case.fitted_reference else case.reference
    return reference.Data(columns, labels, formulas={"it": formula} if formula else {})


class Trial:
    """A case's examples, loaded as the dataset `d`, and its queries."""

    def __init__(self, db, kind, case, gaps):
        self.db, self.kind, self.case, self.gaps = db, kind, case, gaps
        self.examples = table(case, 1, EXAMPLES, gaps, is_query=False)
        self.queries = table(case, 2, QUERIES, 2 * gaps, is_query=True)
        db.load("d", random_data.as_table(self.examples), label="label", **case.load)
        if case.attribute:
            db.attributes.set("d", "it", **case.attribute)
        for name, weights in WEIGHTS.items():
            db.weights.set("d", name, weights)

    def forms(self, weights):
        """The search options for each way to combine local distances that the case allows."""
        forms = []
        for form in FORMS["gaps" if self.gaps else "whole", weights]:
            options = {**form, **self.case.search}
            if options not in forms:
                forms.append(options)
        return forms

    def true_distances(self, form, weights, queries=QUERIES):
        rows = self.queries.rows()[:queries]
        return np.array([reference.distances(self.examples, row, weights=WEIGHTS[weights], **form) for row in rows])

    def search(self, form, weights, queries=QUERIES, save=False, **options):
        asked = random_data.as_table(self.queries)[:queries]
        return self.db.neighbours("d", asked, weights=weights, save=save, **form, **options)


@pytest.fixture(scope="module", params=GIVEN_KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module", params=[0, 0.05], ids=["whole", "gaps"])
def trial(request, kind):
    with knndb.open(":memory:") as db:
        yield Trial(db, kind, case_of(kind), request.param)


def small_radius(true):
    """A distance that occurs, with as many pairs within it as can be, up to one in fifty."""
    distances, counts = np.unique(true[~np.isnan(true)], return_counts=True)
    return float(distances[np.cumsum(counts) <= true.size / 50].max(initial=distances[0]))


def check_searches(trial, weights):
    for form in trial.forms(weights):
        true = trial.true_distances(form, weights)
        radius = small_radius(true)
        scanned = trial.search(form, weights, k=K, search="scan")
        check_against(scanned, true, k=K)
        for shortlist in "tree", "matrix":
            with pytest.MonkeyPatch.context() as patch:
                force_shortlist(patch, shortlist)
                assert trial.search(form, weights, k=K).to_arrow() == scanned.to_arrow(), (form, shortlist)
                check_against(trial.search(form, weights, radius=radius), true, radius=radius)
        is_straight = registry.class_of(trial.kind).is_straight
        for shortlist in ("direct", "k-d tree") if is_straight else ("direct",):
            with pytest.MonkeyPatch.context() as patch:
                force_shortlist(patch, shortlist)
                assert trial.search(form, weights, k=K).to_arrow() == scanned.to_arrow(), (form, shortlist)


def check_contributions(trial):
    runs = {trial.search(form, "mixed", queries=12, k=K, save=True).name: form for form in trial.forms("mixed")}
    found = trial.db.sql("SELECT run, query, example, local_distance FROM contributions WHERE attribute = 'it'")
    assert set(found["run"]) == set(runs)
    for run, form in runs.items():
        options = {"scale": None, "vdm": False, "smoothing": 0, **form}
        skips = options.pop("missing", None) == "skip"
        for number, value in enumerate(trial.queries.columns["it"][:12], start=1):
            known, gap = reference.local_distance(trial.examples, "it", value, **options)
            true = known if skips else np.where(np.isnan(known), gap, known)
            rows = [row for row in found if (row["run"], row["query"]) == (run, str(number))]
            shown = np.array([row["local_distance"] for row in rows], float)
            np.testing.assert_allclose(shown, true[[int(row["example"]) - 1 for row in rows]], atol=1e-12)
    used = trial.db.sql("FROM _knndb.measures JOIN _knndb.measure_attributes USING (measure) WHERE run IS NOT NULL")
    assert trial.kind in used["kind"], "the case does not call for its distance"


def check_nearest(trial):
    """Each metric gets another query. With gaps, one more query lacks the attribute."""
    metrics = sorted({form["metric"] for form in trial.forms("mixed")})
    queries = trial.queries.rows()[: len(metrics)]
    if trial.gaps:
        metrics.append(metrics[-1])
        queries.append(next(row for row in trial.queries.rows() if reference.is_gap(row["it"])))
    for metric, query in zip(metrics, queries, strict=True):
        typed = {name: str(query[name]) for name in trial.queries.columns if not reference.is_gap(query[name])}
        found = trial.db.sql(
            "SELECT 1 AS query, * FROM nearest('d', MAP(?, ?), k := ?, metric := ?, weights := 'mixed')",
            [list(typed), list(typed.values()), K, metric],
        )
        true = reference.distances(trial.examples, query, metric, weights=WEIGHTS["mixed"])
        check_against(found, [true], k=K)


@pytest.mark.parametrize("weights", WEIGHTS)
def test_the_scan_and_each_shortlist_find_the_true_neighbours(trial, weights):
    check_searches(trial, weights)


def test_a_distance_beside_tags_is_estimated_rightly(kind):
    """The pairwise shortlist takes its bounds from `between`."""
    case = case_of(kind)
    tables = [random_data.as_table(table(case, seed, size, 0.05, seed > 1)) for seed, size in [(1, 600), (2, 40)]]
    rng = np.random.default_rng(0)
    examples, queries = (each.append_column("more", [tags.lists(rng, len(each), False)]) for each in tables)
    with knndb.open(":memory:") as db:
        db.load("d", examples, label="label", **{**case.load, "tags": [*case.load.get("tags", []), "more"]})
        if case.attribute:
            db.attributes.set("d", "it", **case.attribute)
        for form in SUM, SQUARES, LARGEST, SKIPPING:
            search = functools.partial(db.neighbours, "d", queries, k=K, save=False, **{**form, **case.search})
            assert search().to_arrow() == search(search="scan").to_arrow()


def test_the_views_give_the_true_distances(trial):
    check_contributions(trial)
    if trial.case.search.keys() <= {"metric"}:  # `nearest` has no other option to call for a distance with
        check_nearest(trial)


def test_the_shortlists_leave_pairs_out_of_these_searches(trial, monkeypatch):
    """Otherwise the tests above could not tell a wrong floor or embedding."""
    compared, ranked, pair = Counter(), QueryBatch._ranked, Shortlist.pair

    def counting_leaves(batch, sources, **options):
        if "leaves" in sources:
            compared["tree"] += batch._session.fetch("search/reached")["examples"][0].as_py()
        return ranked(batch, sources, **options)

    def counting_pairs(shortlist, session, query_rows, example_rows):
        compared["matrix"] += len(query_rows)
        return pair(shortlist, session, query_rows, example_rows)

    monkeypatch.setattr(QueryBatch, "_ranked", counting_leaves)
    monkeypatch.setattr(Shortlist, "pair", counting_pairs)
    for shortlist in ["matrix"] if registry.class_of(trial.kind).reads_lists else ["tree", "matrix"]:
        force_shortlist(monkeypatch, shortlist)
        trial.search({**SQUARES, **trial.case.search}, "mixed", k=K)
        assert 0 < compared[shortlist] < 0.8 * EXAMPLES * QUERIES


@pytest.mark.parametrize("wide_kind", [kind for kind in GIVEN_KINDS if registry.class_of(kind).wide_kind])
def test_a_distance_that_can_go_as_rows_is_the_same_there(db, wide_kind, monkeypatch):
    trial = Trial(db, wide_kind, case_of(wide_kind), gaps=0.05)
    monkeypatch.setattr(layout, "WIDE", 0)
    for form in trial.forms("mixed"):
        check_against(trial.search(form, "alone", queries=10, k=K), trial.true_distances(form, "alone", 10), k=K)


def test_each_registered_distance_has_its_class_and_its_sql_file():
    assert [registry.class_of(kind).kind for kind in local_distances.KINDS] == list(local_distances.KINDS)
    assert sorted(local_distances.KINDS) == [path.stem for path in templates.distance_files()]


def test_a_distance_without_a_case_is_told_what_to_add():
    with pytest.raises(pytest.fail.Exception, match=r"Add tests/distance_cases/clock\.py"):
        case_of("clock")


@pytest.fixture
def clock(monkeypatch):
    """Adds the two files in plain_distance/ to knndb's own."""
    folder, loader = Path(__file__).parent / "plain_distance", templates._environment("duckdb").loader
    files = [*templates.distance_files(), folder / "distances" / "clock.sql"]
    monkeypatch.setattr(local, "__path__", [*local.__path__, str(folder)])
    monkeypatch.setattr(loader, "searchpath", [*loader.searchpath, str(folder)])
    monkeypatch.setattr(templates, "distance_files", lambda: files)
    formats._digest.cache_clear()
    yield Case(
        values=lambda rng, size, is_query: rng.uniform(0, 100, size),
        reference=lambda a, b: abs(math.sin(math.pi * (a - b) / 24)),
    )
    formats._digest.cache_clear()


def test_a_distance_with_no_floor_and_no_embedding_is_exact_everywhere(clock):
    with knndb.open("d.duckdb") as db:
        trial = Trial(db, "clock", clock, gaps=0.05)
    with duckdb.connect("d.duckdb") as client:
        client.execute("UPDATE _knndb.attributes SET distance = 'clock', parameter = 24 WHERE name = 'it'")
    with knndb.open("d.duckdb") as trial.db:
        trial.db.attributes.set("d", "it", range=(0, 100))  # any change fits the dataset's measures again
        for weights in WEIGHTS:
            check_searches(trial, weights)
        check_contributions(trial)
        check_nearest(trial)


@pytest.mark.parametrize(
    ("name", "type_", "message"),
    [
        ("edit", "numeric", "--distance edit compares words. Add --type nominal"),
        ("clock", "nominal", "--distance clock cannot compare 'it', which is nominal"),
        ("clock", "numeric", "--distance clock needs a period for 'it'"),
    ],
)
def test_a_distance_refuses_an_attribute_that_it_cannot_compare(clock, name, type_, message):
    with pytest.raises(knndb.UsageError, match=message):
        registry.class_of(name).check(Attribute("it", type_))
