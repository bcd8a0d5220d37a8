"""`impute` with no options beside scikit-learn's KNNImputer, on real tables with a tenth of their cells hidden."""

import numpy as np
import pandas as pd
from common import arguments, header, public, row, timed
from sklearn.impute import KNNImputer

import knndb

TABLES = ("adult", "bank-marketing", "diamonds", "letter", "pendigits", "penguins", "shuttle", "sonar", "wine")
MOST_ROWS, HIDDEN = 10_000, 0.1


def by_knndb(frame):
    with knndb.open(":memory:") as db:
        db.load("d", frame)
        return db.impute("d").to_pandas()


def by_sklearn(numbers):
    """Standardised first, as its guide advises."""
    centre, spread = numbers.mean(), numbers.std()
    filled = KNNImputer().fit_transform((numbers - centre) / spread)
    return pd.DataFrame(filled, columns=numbers.columns) * spread + centre


def error(filled, truth, is_hidden):
    """The root mean square, in standard deviations."""
    return float(np.sqrt((((filled - truth) / truth.std())[is_hidden] ** 2).stack().mean()))


def measure(name, frame):
    truth = frame.drop(columns="label").dropna()
    truth = truth.sample(min(MOST_ROWS, len(truth)), random_state=0).reset_index(drop=True)
    holed = truth.mask(np.random.default_rng(0).random(truth.shape) < HIDDEN)
    numbers, words = truth.select_dtypes("number").columns, truth.select_dtypes(exclude="number").columns
    our_seconds, ours = timed(lambda: by_knndb(holed))
    their_seconds, theirs = timed(lambda: by_sklearn(holed[numbers]))
    errors = [error(filled[numbers], truth[numbers], holed[numbers].isna()) for filled in (ours, theirs)]
    right = ["", ""]
    if len(words):
        by_mode = holed[words].fillna(holed[words].mode().iloc[0])
        is_hidden = holed[words].isna().to_numpy()
        right = [f"{(each[words] == truth[words]).to_numpy()[is_hidden].mean():.0%}" for each in (ours, by_mode)]
    row(name, *errors, *right, our_seconds, their_seconds)


if __name__ == "__main__":
    given = arguments(__doc__)
    header("data", "error: knndb", "KNNImputer", "categories right: knndb", "the mode", "s: knndb", "KNNImputer")
    for table in filter(given.wants, TABLES):
        data = public(given.data, table)
        if data is not None:
            measure(table, data)
