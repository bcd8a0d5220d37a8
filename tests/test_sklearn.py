import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import NEW_PENGUINS, PENGUINS
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_learning import houses

from knndb.sklearn import KNNClassifier, KNNRegressor

NOT_REPEATS = {"check_sample_weight_equivalence_on_dense_data": "a weighted example is still one of the k neighbours"}


@pytest.mark.thorough
@parametrize_with_checks([KNNClassifier(), KNNRegressor()], expected_failed_checks=lambda _: NOT_REPEATS)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_takes_text_and_gaps_and_agrees_with_the_database(penguins):
    frame, queries = pd.read_csv(PENGUINS), pd.read_csv(NEW_PENGUINS)
    model = KNNClassifier(k=7, vote="dudani", weights={"year": 0}).fit(frame.drop(columns="species"), frame.species)
    penguins.weights.set("penguins", "w", year=0)
    expected = penguins.classify("penguins", queries, k=7, vote="dudani", weights="w")
    for each in model, pickle.loads(pickle.dumps(model)):
        assert each.predict(queries).tolist() == expected["prediction"]
        assert each.predict_proba(queries).max(axis=1) == pytest.approx(expected["confidence"])


def test_works_in_a_pipeline_and_a_grid_search():
    frame = pd.read_csv(PENGUINS).dropna(subset="body_mass_g")
    search = GridSearchCV(Pipeline([("knn", KNNRegressor(weights="mutual-info"))]), {"knn__k": [1, 15]}, cv=2)
    shuffled = frame.sample(frac=1, random_state=0)
    search.fit(shuffled.drop(columns="body_mass_g"), shuffled.body_mass_g)
    assert search.best_params_ == {"knn__k": 15}
    assert search.best_score_ > 0.8


def test_the_winner_of_a_tied_vote_has_the_largest_share():
    model = KNNClassifier(k=2).fit(pl.DataFrame({"x": [1, 4]}), ["pear", "apple"])
    shares = model.predict_proba(pl.DataFrame({"x": [2]}))
    assert model.classes_[shares.argmax()] == "pear"
    np.testing.assert_allclose(shares, 0.5)


@pytest.fixture
def birds():
    frame = pd.read_csv(PENGUINS).dropna()
    return frame.drop(columns="species"), frame.species


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("fitted_on", range(4))
def test_dummies_may_be_booleans_integers_or_an_array(birds, fitted_on):
    X, y = birds[0][["island", "sex", "bill_depth_mm"]], birds[1]
    dummies = pd.get_dummies(X)
    forms = [dummies, pd.get_dummies(X, dtype=int), dummies.to_numpy(), dummies.to_numpy(float)]
    model = KNNClassifier().fit(forms[fitted_on], y)
    for form in forms:
        np.testing.assert_array_equal(model.predict_proba(form), model.predict_proba(forms[fitted_on]))


def test_one_name_stands_for_a_list_of_one(birds):
    X, y = birds
    model = KNNClassifier(nominal="year", keep="sex", numeric="body_mass_g")
    model.fit(X.astype({"body_mass_g": "category"}), y)
    read = {row["column"]: (row["type"], row["role"]) for row in model.columns_}
    assert [read["year"][0], read["sex"][1], read["body_mass_g"][0]] == ["nominal", "kept", "numeric"]


@pytest.mark.parametrize("change", [{"k": 40}, {"metric": "heom"}, {"weights": {"island": 0}}, {"keep": "island"}])
def test_parameters_set_after_fit_take_effect(birds, change):
    X, y = birds
    model = KNNClassifier(k=25).fit(X, y)
    before = model.predict_proba(X)
    after = model.set_params(**change).predict_proba(X)
    assert not np.array_equal(before, after)
    np.testing.assert_array_equal(after, KNNClassifier(**{"k": 25} | change).fit(X, y).predict_proba(X))


def test_serial_numbers_are_compared_only_on_request(birds):
    X, y = birds[0].assign(id=range(len(birds[1]))), birds[1]
    model = KNNClassifier().fit(X, y)
    assert model.columns_[-1]["role"] == "kept"
    assert "'id'" in model.notes_[0]
    assert KNNClassifier(numeric="id").fit(X, y).columns_[-1]["role"] == "compared"


def test_a_column_of_lists_is_read_and_a_nested_one_is_named():
    X = pd.DataFrame({"v": [[1.0, 0.0], [0.0, 1.0]]})
    assert KNNClassifier(k=1).fit(X, ["a", "b"]).predict(X[::-1]).tolist() == ["b", "a"]
    with pytest.raises(ValueError, match="'blob' of X cannot be read"):
        KNNClassifier().fit(X.assign(blob=[{"a": 1}, {"a": 2}]), ["a", "b"])


def test_kneighbors_are_scikit_learn_s():
    rng = np.random.default_rng(0)
    X, y, asked = rng.normal(size=(60, 3)), rng.integers(0, 2, 60), rng.normal(size=(7, 3))
    ours, theirs = KNNClassifier(4, metric="euclidean").fit(X, y), KNeighborsClassifier(4).fit(X, y)
    for arguments in (asked,), (asked, 9), ():
        for found, expected in zip(ours.kneighbors(*arguments), theirs.kneighbors(*arguments), strict=True):
            np.testing.assert_allclose(found, expected)


@pytest.mark.thorough
def test_a_tuned_estimator_predicts_from_its_kneighbors_and_survives_pickling():
    rows = houses(0, 150, skewed=False)
    X, y = rows.drop(columns="price"), rows.price.to_numpy()
    model = KNNRegressor(tune=True, metric="learned", k=10).fit(X[:120], y[:120])
    assert model.model_.settings == {"k": 10, "metric": "learned", "vote": "exponential", "adjust": True}
    assert model.score(X[120:], y[120:]) > 0.99
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(X[120:]), model.predict(X[120:]))

    plain = KNNRegressor(10, metric="learned", vote="exponential").fit(X[:120], y[:120])
    distances, positions = plain.kneighbors(X[120:])
    np.testing.assert_allclose(plain.predict(X[120:]), np.average(y[positions], axis=1, weights=np.exp(-distances)))
