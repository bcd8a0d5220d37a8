"""knndb as scikit-learn estimators, which take DataFrames with text columns and gaps as they are.

>>> from knndb.sklearn import KNNClassifier
>>> KNNClassifier(k=1).fit([[150], [8]], ["apple", "cherry"]).predict([[120]]).tolist()
['apple']
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from knndb.api.database import Database
from knndb.arrays import floats
from knndb.errors import KnnError
from knndb.readers.frames import from_frame
from knndb.readers.matrices import from_matrix
from knndb.settings import WEIGHT_METHODS, Settings

_LABEL, _ID = "(label)", "(row)"
_LOAD_OPTIONS = ("nominal", "ordinal", "keep", "case")


class _Fitted:
    """The examples, and a database in memory that is made from them again after unpickling."""

    def __init__(self, examples: pa.Table, load: dict[str, Any], weights: Any, regress: bool) -> None:
        self._recipe = examples, load, weights, regress

    def __getstate__(self) -> dict[str, Any]:
        return {"_recipe": self._recipe}

    @cached_property
    def db(self) -> Database:
        examples, load, weights, regress = self._recipe
        db = Database(":memory:")
        db.load("examples", examples, label=_LABEL, id=_ID, **load)
        if weights in WEIGHT_METHODS:
            db.weights.learn("examples", "weights", method=weights, regress=regress)
        elif weights is not None:
            if not isinstance(weights, Mapping):
                raise KnnError(
                    f"`weights` takes a dictionary or one of {WEIGHT_METHODS}; `vote` weighs the neighbours."
                )
            db.weights.set("examples", "weights", weights)
        return db


class _Estimator(BaseEstimator):  # type: ignore[misc]
    weights: Any

    def _remember(self, parameters: dict[str, Any]) -> None:
        for name in self._get_param_names():
            setattr(self, name, parameters[name])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, labels: Any, regress: bool) -> None:
        table = self._table(X, reset=True)
        check_consistent_length(np.empty(len(table)), labels)
        parameters = self.get_params()
        load = {option: parameters.pop(option) for option in _LOAD_OPTIONS}
        load["ordinal"] = {name: it for name, it in self._levels.items() if name not in load["nominal"]} | dict(
            load["ordinal"] or {}
        )
        load["nominal"] = [*load["nominal"], *(name for name in self._categories if name not in load["ordinal"])]
        self._options = parameters | {"weights": None if self.weights is None else "weights", "save": False}
        Settings(**parameters | {"weights": None})
        self._fitted = _Fitted(table.append_column(_LABEL, pa.array(labels)), load, self.weights, regress)
        self.columns_ = self._fitted.db.datasets.show("examples").to_arrow().to_pylist()[:-2]

    def _table(self, X: Any, reset: bool) -> pa.Table:
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            sheet = from_frame(X.reset_index(drop=True) if hasattr(X, "iloc") else X)
        else:
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            sheet = from_matrix("X", _as_numbers_if_possible(X), {})
        if reset:
            self._names, self._levels = sheet.names, sheet.levels
            self._categories = [name for name in sheet.declared_types if name not in sheet.levels]
        return pa.table([*sheet.columns, np.arange(len(sheet))], names=[*self._names, _ID])

    def _answer(self, task: str, X: Any, **more: Any) -> pa.Table:
        check_is_fitted(self)
        return getattr(self._fitted.db, task)(
            "examples", self._table(X, reset=False), **self._options, **more
        ).to_arrow()

    def _targets(self, y: Any, **checks: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return column_or_1d(check_array(y, ensure_2d=False, input_name="y", **checks), warn=True)


def _as_numbers_if_possible(X: Any) -> Any:
    if X.dtype.kind == "U" or (X.dtype == object and any(isinstance(value, str) for value in X.flat)):
        return X
    return check_array(X, dtype=float, ensure_all_finite="allow-nan")


class KNNClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Parameters are knndb's options. `weights` is a dictionary by column, "mutual-info" or "relieff".

    After `fit`, `columns_` says how each column was read. A row without neighbours gets the classes' shares.
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        radius: float | None = None,
        ties: str = "all",
        metric: str = "mixed",
        p: float | None = None,
        scale: str | None = None,
        missing: str | None = None,
        average: bool = False,
        vdm: bool = False,
        smoothing: float = 0.0,
        weights: Mapping[str, float] | str | None = None,
        where: str | None = None,
        vote: str = "majority",
        fuzzifier: float = 2.0,
        memberships: str = "crisp",
        balance: bool = False,
        prototypes: str | None = None,
        nominal: Sequence[str] = (),
        ordinal: Mapping[str, Sequence[str]] | None = None,
        keep: Sequence[str] = (),
        case: str | None = None,
    ) -> None:
        self._remember(locals())

    def fit(self, X: Any, y: Any) -> Self:
        y = self._targets(y, dtype=None)
        check_classification_targets(y)
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        self.class_prior_ = sizes / sizes.sum()
        # Padded, so that the order of the names is that of `classes_`.
        self._fit(X, np.char.zfill(codes.astype(str), len(str(len(sizes)))), regress=False)
        return self

    def predict_proba(self, X: Any) -> Any:
        found = self._answer("classify", X, shares=True)
        shares = np.column_stack([floats(column) for column in found.columns[-len(self.classes_) :]])
        shares[shares.sum(axis=1) == 0] = self.class_prior_
        winners = found["prediction"].cast(pa.int64()).fill_null(int(self.class_prior_.argmax())).to_numpy()
        # scikit-learn takes the first largest share for the winner, so in a tied vote ours gets the last bit.
        passed_over = np.flatnonzero(shares.argmax(axis=1) != winners)
        shares[passed_over, winners[passed_over]] = np.nextafter(shares[passed_over].max(axis=1), 1)
        return shares

    def predict(self, X: Any) -> Any:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


class KNNRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Parameters are as for `KNNClassifier`. A row without neighbours gets NaN."""

    def __init__(
        self,
        k: int | None = None,
        *,
        radius: float | None = None,
        ties: str = "all",
        metric: str = "mixed",
        p: float | None = None,
        scale: str | None = None,
        missing: str | None = None,
        average: bool = False,
        weights: Mapping[str, float] | str | None = None,
        where: str | None = None,
        vote: str = "majority",
        fuzzifier: float = 2.0,
        aggregate: str = "mean",
        nominal: Sequence[str] = (),
        ordinal: Mapping[str, Sequence[str]] | None = None,
        keep: Sequence[str] = (),
        case: str | None = None,
    ) -> None:
        self._remember(locals())

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(X, self._targets(y, dtype=float), regress=True)
        return self

    def predict(self, X: Any) -> Any:
        return np.array(floats(self._answer("regress", X)["prediction"]))
