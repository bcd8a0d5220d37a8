"""`tune` beside a grid-searched scikit-learn kNN and a random forest, scored on rows that none of them saw."""

import multiprocessing
import warnings

import numpy as np
from common import LABELS, arguments, header, public, row, timed
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import knndb

GRID = {
    "model__n_neighbors": [1, 3, 5, 7, 9, 15, 21, 31],
    "model__weights": ["uniform", "distance"],
    "model__p": [1, 2],
}
TEST_ROWS, SMALL = 2000, 700


def pipeline(model):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    words = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    )
    encode = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), (words, make_column_selector(dtype_exclude="number"))
    )
    return Pipeline([("encode", encode), ("model", model)])


def grid_search(train):
    warnings.simplefilter("ignore")
    return GridSearchCV(pipeline(KNeighborsClassifier()), GRID, n_jobs=-1).fit(train.drop(columns="label"), train.label)


def parts(frame, seed, most):
    shuffled = frame.astype({"label": str}).sample(frac=1, random_state=seed)
    size = min(most, int(0.7 * len(frame)))
    return shuffled[:size], shuffled[size : size + TEST_ROWS]


def tuned(train, test):
    with knndb.open(":memory:") as db:
        db.load("d", train, label="label")
        default = db.evaluate("d", test).accuracy
        db.tune("d", save="best")
        return default, db.evaluate("d", test, model="best").accuracy


def accuracy(given):
    header("data", "knndb, defaults", "knndb, tuned", "grid-searched kNN", "random forest")
    table = []
    for name in LABELS:
        if name == "diamonds" or not given.wants(name) or (frame := public(given.data, name)) is None:
            continue
        scores = []
        # A small set leaves few rows to score on, so it is split more often.
        splits = given.splits * (4 if len(frame) < SMALL else 1)
        for seed in range(given.seed, given.seed + splits):
            train, test = parts(frame, seed, given.rows)
            forest = pipeline(RandomForestClassifier(random_state=0, n_jobs=-1)).fit(
                train.drop(columns="label"), train.label
            )
            theirs = [model.score(test.drop(columns="label"), test.label) for model in (grid_search(train), forest)]
            scores.append([*tuned(train, test), *theirs])
        table.append(100 * np.mean(scores, axis=0))
        row(name, *(f"{score:.1f}" for score in table[-1]))
    row("**mean**", *(f"{score:.1f}" for score in np.mean(table, axis=0)))


def speed(given):
    """The grid search is stopped once it has taken `patience` times as long as `tune`."""
    adult = public(given.data, "adult")
    with knndb.open(":memory:") as db:
        db.load("d", adult, label="label")
        ours, _ = timed(lambda: db.tune("d"))
    child = multiprocessing.get_context("spawn").Process(target=threaded_grid_search, args=[adult])
    theirs, _ = timed(lambda: (child.start(), child.join(given.patience * ours)))
    verdict = "had not finished after" if child.is_alive() else "took"
    child.kill()
    print(f"\nOn all of adult, tune took {ours:.1f} s; the grid search {verdict} {theirs:.0f} s.")


def threaded_grid_search(train):
    """On all cores, but in one process, so that it can be stopped."""
    GridSearchCV(pipeline(KNeighborsClassifier(n_jobs=-1)), GRID).fit(train.drop(columns="label"), train.label)


if __name__ == "__main__":
    options = arguments(__doc__, rows=900, splits=3, seed=100, patience=6)
    if options.only != ["speed"]:
        accuracy(options)
    if options.wants("speed"):
        speed(options)
