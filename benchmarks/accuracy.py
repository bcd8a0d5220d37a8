"""`tune` beside a grid-searched scikit-learn kNN and a random forest, scored on rows that none of them saw."""

import warnings

import numpy as np
from common import LABELS, arguments, header, public, row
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
TEST_ROWS, SMALL, FEW_ROWS = 2000, 700, 100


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


def data_sets(given):
    frames = {name: public(given.data, name) for name in LABELS if name != "diamonds" and given.wants(name)}
    return {name: frame for name, frame in frames.items() if frame is not None}


def accuracy(given):
    header("data", "knndb, defaults", "knndb, tuned", "grid-searched kNN", "random forest")
    table = []
    for name, frame in data_sets(given).items():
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


def few_rows(given):
    """Where learning has least to go on."""
    scores = []
    for frame in data_sets(given).values():
        seeds = range(given.seed, given.seed + given.splits)
        scores.append(np.mean([tuned(*parts(frame, seed, FEW_ROWS)) for seed in seeds], axis=0))
    defaults, chosen = 100 * np.mean(scores, axis=0)
    print(f"\nOn at most {FEW_ROWS} rows of each, the defaults score {defaults:.1f} on average, and tune {chosen:.1f}.")


if __name__ == "__main__":
    options = arguments(__doc__, rows=900, splits=3, seed=100)
    accuracy(options)
    few_rows(options)
