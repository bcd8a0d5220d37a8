"""`tune` with no options beside CatBoost and scikit-learn's boosting with theirs, scored on rows that none saw."""

import catboost
import numpy as np
import pandas as pd
import tables
from common import arguments, clustered, header, row, timed
from sklearn import ensemble

import knndb

MOST_EXAMPLES, MOST_QUERIES = 8000, 4000
MOST_CATEGORIES = 250  # that scikit-learn takes
GROUPS = {
    "classification": (tables.CLASSIFICATIONS, False),
    "regression": (tables.REGRESSIONS, True),
    "other classification": (tables.OTHER_CLASSIFICATIONS, False),
    "other regression": (tables.OTHER_REGRESSIONS, True),
}


def parts(frame, seed):
    shuffled = frame.sample(frac=1, random_state=seed).reset_index(drop=True)
    size = min(MOST_EXAMPLES, int(0.7 * len(frame)))
    return shuffled[:size], shuffled[size : size + MOST_QUERIES]


def words_of(frame):
    return [name for name in frame.drop(columns="label") if not pd.api.types.is_numeric_dtype(frame[name])]


def by_knndb(train, test, regress):
    """Each method gives the seconds that its fit took, and its predictions."""
    with knndb.open(":memory:") as db:
        db.load("d", train, label="label")
        seconds, _ = timed(lambda: db.tune("d", regress=regress, save="best"))
        predict = db.regress if regress else db.classify
        return seconds, predict("d", test.drop(columns="label"), model="best", save=False)["prediction"]


def fitted_catboost(train, regress):
    """The model, and the function that encodes a frame for it."""
    words = words_of(train)

    def encoded(frame):
        return frame.drop(columns="label").assign(**{name: frame[name].astype(object).fillna("?") for name in words})

    method = catboost.CatBoostRegressor if regress else catboost.CatBoostClassifier
    model = method(cat_features=words, verbose=False, allow_writing_files=False)
    return model.fit(encoded(train), train.label), encoded


def fitted_sklearn(train, regress):
    common = {name: train[name].value_counts().index[:MOST_CATEGORIES] for name in words_of(train)}

    def encoded(frame):
        categories = {
            name: pd.Categorical(frame[name].where(frame[name].isin(words)), words) for name, words in common.items()
        }
        return frame.drop(columns="label").assign(**categories)

    method = ensemble.HistGradientBoostingRegressor if regress else ensemble.HistGradientBoostingClassifier
    return method(random_state=0).fit(encoded(train), train.label), encoded


def by_peer(fitted, train, test, regress):
    seconds, (model, encoded) = timed(lambda: fitted(train, regress))
    return seconds, model.predict(encoded(test)).ravel()


def score(actual, predicted, regress):
    if regress:
        return np.sqrt(np.mean((actual - np.array(predicted, float)) ** 2))
    return 100 * np.mean(actual == np.array(predicted, object))


def measured(frame, regress, seeds):
    """A row for each method: its mean score, and its mean seconds."""
    results = []
    for seed in seeds:
        train, test = parts(frame, seed)
        fits = [by_knndb(train, test, regress)]
        fits += [by_peer(fitted, train, test, regress) for fitted in (fitted_catboost, fitted_sklearn)]
        results.append([(score(test.label.to_numpy(), predicted, regress), seconds) for seconds, predicted in fits])
    return np.mean(results, axis=0)


def compare(title, sources, regress, given):
    """A regression's scores are given over CatBoost's."""
    frames = {
        name: tables.read(source, given.data, not regress) for name, source in sources.items() if given.wants(name)
    }
    frames = {name: frame for name, frame in frames.items() if frame is not None}
    if not frames:
        return
    header(title, "knndb", "CatBoost", "scikit-learn", "`tune`, s", "CatBoost, s")
    digits, all_scores, all_seconds = 3 if regress else 2, [], []
    for name, frame in frames.items():
        scores, seconds = measured(frame, regress, range(given.seed, given.seed + given.splits)).T
        all_scores.append(scores / scores[1] if regress else scores)
        all_seconds.append(seconds[:2])
        row(name, *(f"{each:.{digits}f}" for each in all_scores[-1]), *(f"{each:.1f}" for each in seconds[:2]))
    means = np.exp(np.log(all_scores).mean(axis=0)) if regress else np.mean(all_scores, axis=0)
    totals = np.sum(all_seconds, axis=0)
    row("**mean; all seconds**", *(f"{each:.{digits}f}" for each in means), *(f"{each:.0f}" for each in totals))
    print()


def million():
    examples, queries = clustered(1_000_000, 6, 4), clustered(10_000, 6, 4, seed=1)
    with knndb.open(":memory:") as db:
        db.load("d", examples, label="label")
        tuning, _ = timed(lambda: db.tune("d", save="best"))
        searching, _ = timed(lambda: db.classify("d", queries, model="best"))
    print(f"On a million rows, tune took {tuning:.1f} s, and its model classified 10,000 more in {searching:.1f} s.")


if __name__ == "__main__":
    options = arguments(__doc__, splits=3, seed=1)
    for name, (group, is_regression) in GROUPS.items():
        compare(name, group, is_regression, options)
    if options.wants("million"):
        million()
