import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import NEW_PENGUINS, PENGUINS
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from knndb.sklearn import KNNClassifier, KNNRegressor


@parametrize_with_checks([KNNClassifier(), KNNRegressor()])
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
