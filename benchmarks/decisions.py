"""Probabilities, coverage and costs of `tune`'s model with no options, beside CatBoost's, on rows that none saw."""

import functools

import numpy as np
import pandas as pd
import tables
from boosting import fitted_catboost, fitted_sklearn, parts
from common import arguments, header, public, row, split, timed
from sklearn.metrics import brier_score_loss

import knndb
from knndb.decisions.scores import calibration_error

COVERAGE = 0.9
FEWEST_OF_A_CLASS = 100  # test rows, for its coverage to be listed
CALIBRATION_SHARE = 0.2  # of the training rows, which split-conformal prediction keeps from CatBoost
MISS = 10
REPEATS = 7


def by_knndb(train, test, regress):
    with knndb.open(":memory:") as db:
        db.load("d", train, label="label")
        db.tune("d", regress=regress, save="best")
        return db.evaluate("d", test, model="best", coverage=COVERAGE)


def classification(train, test):
    ours = by_knndb(train, test, regress=False)
    model, encoded = fitted_catboost(train, regress=False)
    probabilities, classes = model.predict_proba(encoded(test)), list(model.classes_)
    their_brier = brier_score_loss(test.label, probabilities, labels=classes)
    their_error = calibration_error(pd.Index(classes).get_indexer(test.label), probabilities)
    by_class = {each["label"]: each["coverage"] for each in ours.classes if each["examples"] >= FEWEST_OF_A_CLASS}
    return [ours.brier / their_brier, ours.calibration_error, their_error, ours.coverage], by_class


def regression(train, test):
    ours, held_out = by_knndb(train, test, regress=True), int(CALIBRATION_SHARE * len(train))
    model, encoded = fitted_catboost(train[held_out:], regress=True)
    errors = np.sort(np.abs(model.predict(encoded(train[:held_out])) - train.label[:held_out]))
    reach = errors[int(np.ceil(COVERAGE * (held_out + 1))) - 1]
    their_coverage = np.mean(np.abs(model.predict(encoded(test)) - test.label) <= reach)
    return [ours.width / (2 * reach), their_coverage, ours.coverage], {}


def compare(measure, sources, headings, given):
    """The first figure is a ratio, so its mean is geometric. A class's coverage is its mean over the splits."""
    header(*headings)
    means = []
    for name, source in sources.items():
        frame = tables.read(source, given.data, measure is classification) if given.wants(name) else None
        if frame is None:
            continue
        figures, by_class = zip(*(measure(*parts(frame, given.seed + at)) for at in range(given.splits)), strict=True)
        means.append(np.mean(figures, axis=0))
        of_classes = pd.DataFrame(by_class).mean()
        row(name, *means[-1], *([f"{of_classes.min():.3f} to {of_classes.max():.3f}"] if len(of_classes) else []))
    if means:
        ratios, *others = np.transpose(means)
        row("**mean**", np.exp(np.log(ratios).mean()), *np.mean(others, axis=1))
    print()


def least_cost(is_yes, chances):
    """At the threshold that is best for these very rows."""
    falling = is_yes[np.argsort(-chances)]
    return int(np.min(np.cumsum(~falling) + MISS * (falling.sum() - np.cumsum(falling))))


def costs(frame, given):
    header("split", "knndb", "CatBoost, best threshold", "scikit-learn, best threshold", "knndb over the lower")
    for seed in range(given.seed, given.seed + given.splits):
        train, test = split(frame.drop(columns="duration"), seed=seed)
        with knndb.open(":memory:") as db:
            db.load("d", train, label="label")
            db.tune("d", cost={"yes": MISS}, save="best")
            ours = db.evaluate("d", test, model="best").total_cost
        peers = [fitted(train, regress=False) for fitted in (fitted_catboost, fitted_sklearn)]
        is_yes = (test.label == "yes").to_numpy()
        theirs = [least_cost(is_yes, model.predict_proba(encoded(test))[:, 1]) for model, encoded in peers]
        row(seed, int(ours), *theirs, ours / min(theirs))
    print()


def overhead(frame, regress, policy):
    """The calls take turns, so that the machine's moods fall on all alike."""
    train, test = split(frame)
    variants = [{} if regress else {"calibrate": False}, {}, policy]
    with knndb.open(":memory:") as db:
        db.load("d", train, label="label")
        db.tune("d", regress=regress, save="best")
        search = db.regress if regress else db.classify
        for queries in test[:1], test[:3000]:
            calls = [functools.partial(search, "d", queries, model="best", **each) for each in variants]
            seconds = [[timed(call)[0] for call in calls] for _ in range(REPEATS)]
            bare, usual, decided = np.median(seconds, axis=0)
            row(", ".join(policy), len(queries), bare, usual, decided, decided / usual)


if __name__ == "__main__":
    options = arguments(__doc__, splits=2, seed=11)
    headings = ["Brier over CatBoost's", "calibration error", "CatBoost's", "coverage", "of its classes"]
    compare(classification, tables.CLASSIFICATIONS, ["classification", *headings], options)
    headings = ["width over CatBoost's", "CatBoost's coverage", "coverage"]
    compare(regression, tables.REGRESSIONS, ["regression", *headings], options)
    bank, diamonds = public(options.data, "bank-marketing"), public(options.data, "diamonds")
    if bank is not None and options.wants("costs"):
        costs(bank, options)
    if bank is not None and diamonds is not None and options.wants("overhead"):
        header(
            "options",
            "queries",
            "no probabilities, s",
            "the model alone, s",
            "with the options, s",
            "over the model alone",
        )
        overhead(bank, False, {"cost": {"yes": MISS}, "refer": 0.5, "coverage": COVERAGE})
        overhead(diamonds, True, {"coverage": COVERAGE})
