"""knndb as scikit-learn estimators, which take DataFrames with text columns and gaps as they are.

>>> from knndb.sklearn import KNNClassifier
>>> KNNClassifier(k=1).fit([[150], [8]], ["apple", "cherry"]).predict([[120]]).tolist()
['apple']
"""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from knndb import readers
from knndb.api.database import Database
from knndb.common.arrays import floats
from knndb.common.errors import KnnError
from knndb.common.text import Names
from knndb.options.call import takes
from knndb.options.commands import WEIGHT_METHODS
from knndb.options.declaration import declared
from knndb.options.estimators import ClassifierParameters, RegressorParameters
from knndb.options.settings import Settings
from knndb.options.sources import ColumnTypes, ReadOptions, as_list, level_list
from knndb.readers.lists import gathered_lists
from knndb.readers.matrices import from_matrix
from knndb.readers.sheet import EXAMPLE_WEIGHT
from knndb.results.named import DatasetReport, ModelReport

_LABEL, _ID = "(label)", "(row)"
_WEIGHT_SET, _MODEL, _RUN = "weights", "tuned", "neighbours"
_LISTS_OF_COLUMNS = ("numeric", "nominal", "text", "tags", "keep")
_NEIGHBOURS = """
SELECT CAST(query AS BIGINT) AS query, CAST(example AS BIGINT) AS example, distance,
    row_number() OVER (PARTITION BY query ORDER BY distance, CAST(example AS BIGINT)) - 1 AS place
FROM neighbours WHERE run = ?
"""


@dataclass(frozen=True)
class _Recipe:
    """The parameters that a database is made with. The others are passed to each search."""

    load: dict[str, Any]
    weights: Any
    tune: dict[str, Any] | None  # the options that `tune` must keep, if it is to choose the others


class _Fitted:
    """The examples, and a database in memory that is made from them again after unpickling or `set_params`."""

    def __init__(self, examples: pa.Table, regress: bool) -> None:
        self.examples, self._regress = examples, regress
        self._made: tuple[_Recipe, Database, DatasetReport] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self), _made=None)

    def database(self, recipe: _Recipe) -> tuple[Database, DatasetReport]:
        """The database, and what `load` said."""
        if self._made is None or self._made[0] != recipe:
            db = Database(":memory:")
            report = db.load("examples", self.examples, label=_LABEL, id=_ID, **recipe.load)
            if recipe.weights in WEIGHT_METHODS:
                db.weights.learn("examples", _WEIGHT_SET, method=recipe.weights, regress=self._regress)
            elif recipe.weights is not None:
                db.weights.set("examples", _WEIGHT_SET, recipe.weights)
            if recipe.tune is not None:
                db.tune("examples", save=_MODEL, regress=self._regress, **recipe.tune)
            self._made = recipe, db, report
        return self._made[1:]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    weights: Any
    tune: bool
    _names: list[str]
    _task: str

    @property
    def columns_(self) -> list[dict[str, Any]]:
        """How each column of X was read."""
        return [row for row in self._database()[1] if row["column"] not in (_LABEL, _ID, EXAMPLE_WEIGHT)]

    @property
    def notes_(self) -> list[str]:
        """What was decided in reading X."""
        return self._database()[1].notes

    @property
    def model_(self) -> ModelReport:
        """With `tune=True`, the settings that were chosen, their score, and each column's importance."""
        if not self.tune:
            raise AttributeError("model_ needs tune=True.")
        return self._database()[0].models.show("examples", _MODEL)

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances from each row to its neighbours, nearest first, and their positions in the X of `fit`.

        Without X, the rows are those of `fit`, and none is its own neighbour. Ties are cut at `n_neighbors`,
        which is by default the estimator's k. A row that has fewer neighbours ends in infinity and -1.
        """
        db, options = self._database()[0], dict(self._search_options(), ties="cut", radius=None)
        if "calibrate" in options:
            options["calibrate"] = False
        if n_neighbors is not None:
            options["k"] = n_neighbors
        if options.get("prototypes"):
            raise KnnError("With `prototypes`, the neighbours are no rows of X.")
        queries = self._fitted.examples if X is None else self._table(X, reset=False)
        if X is None:
            options["where"] = f'example."{_ID}" <> query."{_ID}" AND ({options.get("where", "true")})'
        run = getattr(db, self._task)("examples", queries, run=_RUN, replace=True, **options)
        found = db.sql(_NEIGHBOURS, [_RUN]).to_arrow()
        db.runs.drop(_RUN)

        places = found["query"].to_numpy(), found["place"].to_numpy()
        distances = np.full((len(queries), run.settings["k"]), np.inf)
        positions = np.full(distances.shape, -1)
        distances[places] = found["distance"].to_numpy()
        positions[places] = found["example"].to_numpy()
        return (distances, positions) if return_distance else positions

    def _keep(self, parameters: object) -> None:
        for name, value in vars(parameters).items():
            setattr(self, name, value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, labels: Any, sample_weight: Any, regress: bool) -> None:
        table = self._table(X, reset=True)
        check_consistent_length(np.empty(len(table)), labels)
        settings = Settings(**self._given_options())
        if sample_weight is not None:
            table = table.append_column(EXAMPLE_WEIGHT, [_checked_weights(sample_weight, labels)])
        self._fitted = _Fitted(table.append_column(_LABEL, pa.array(labels)), regress)
        self._database()
        if settings.learns_distance or settings.adjust or settings.calibrate:  # learn now, not at the first prediction
            self._answer(self._fitted.examples[:1])

    def _parameters_of(self, group: type) -> dict[str, Any]:
        """Those that are not None."""
        parameters = self.get_params().items()
        return {name: value for name, value in parameters if name in declared(group) and value is not None}

    def _given_options(self) -> dict[str, Any]:
        """The search options that are not at their defaults."""
        parameters = self._parameters_of(Settings)
        options = {name: value for name, value in parameters.items() if value != getattr(Settings, name)}
        if self.weights is not None:
            options["weights"] = _WEIGHT_SET
        return options

    def _search_options(self) -> dict[str, Any]:
        return dict(self._given_options(), model=_MODEL) if self.tune else self._given_options()

    def _database(self) -> tuple[Database, DatasetReport]:
        check_is_fitted(self)
        if not (self.weights is None or isinstance(self.weights, Mapping) or self.weights in WEIGHT_METHODS):
            raise KnnError(f"`weights` takes a dictionary or one of {WEIGHT_METHODS}; `vote` weighs the neighbours.")
        pinned = (
            {name: value for name, value in self._given_options().items() if name != "calibrate"} if self.tune else None
        )
        return self._fitted.database(_Recipe(self._load_options(), copy.copy(self.weights), pinned))

    def _load_options(self) -> dict[str, Any]:
        """A DataFrame's categorical columns are nominal or ordinal, unless a parameter says otherwise."""
        options = copy.deepcopy(self._parameters_of(ColumnTypes))
        numeric, nominal, text, tags, keep = (_names(options.get(option)) for option in _LISTS_OF_COLUMNS)
        ordinal = {str(name): level_list(levels) for name, levels in options.get("ordinal", {}).items()}
        stated = Names([*numeric, *nominal, *ordinal, *text, *tags], "column")
        nominal += [name for name in self._categories if stated.get(name) is None]
        tags += [name for name in self._tag_lists if stated.get(name) is None]
        for name, levels in self._levels.items():
            if stated.get(name) is None:
                ordinal[name] = list(levels)
        options.update(numeric=numeric, nominal=nominal, ordinal=ordinal, text=text, tags=tags, keep=keep)
        return options

    def _table(self, X: Any, reset: bool) -> pa.Table:
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X.reset_index(drop=True) if hasattr(X, "iloc") else X
            named = [name for option in ("nominal", "text", "tags") for name in _names(self.get_params()[option])]
            sheet = readers.read(frame, ReadOptions(), named if reset else self._not_vectors)
        else:
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            sheet = from_matrix("X", _as_numbers_if_possible(X), {})
        for name, reason in sheet.unreadable.items():
            raise KnnError(f"Column {name!r} of X cannot be read: {reason.rstrip('.')}. Convert it, or drop it.")
        columns = gathered_lists(sheet)
        if reset:
            self._names, self._levels, self._tag_lists = list(columns), sheet.levels, sorted(sheet.tag_lists)
            self._not_vectors: list[str] = [name for name in columns if name not in sheet.vectors]
            self._categories = [name for name, kind in sheet.declared_types.items() if kind == "nominal"]
        return pa.table([*columns.values(), np.arange(len(sheet))], names=[*self._names, _ID])

    def _answer(self, queries: pa.Table, **more: Any) -> pa.Table:
        search = getattr(self._database()[0], self._task)
        return search("examples", queries, save=False, **self._search_options(), **more).to_arrow()

    def _targets(self, y: Any, **checks: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return column_or_1d(check_array(y, ensure_2d=False, input_name="y", **checks), warn=True)


def _checked_weights(sample_weight: Any, labels: Any) -> Any:
    weights = column_or_1d(check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"))
    check_consistent_length(weights, labels)
    if not weights.any():
        raise KnnError("Every sample weight is zero, so no example could vote.")
    return weights


def _names(given: Any) -> list[str]:
    return [] if given is None else [str(name) for name in as_list(given)]


def _as_numbers_if_possible(X: Any) -> Any:
    if X.dtype.kind == "U" or (X.dtype == object and any(isinstance(value, str) for value in X.flat)):
        return X
    return check_array(X, dtype=float, ensure_all_finite="allow-nan")


class KNNClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Classifies by the nearest examples. Parameters are knndb's options.

    After `fit`, `columns_` says how each column was read, and `notes_` what was decided in reading them.
    A row without neighbours gets the classes' shares.
    """

    _task = "classify"
    calibrate: bool

    @takes(ClassifierParameters)
    def __init__(self, parameters: ClassifierParameters) -> None:
        self._keep(parameters)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Load the examples X, with their classes y. `sample_weight` multiplies each one's vote."""
        y = self._targets(y, dtype=None)
        check_classification_targets(y)
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        self.class_prior_ = sizes / sizes.sum()
        # Padded, so that the order of the names is that of `classes_`.
        digits = len(str(len(self.classes_)))
        self._fit(X, np.char.zfill(codes.astype(str), digits), sample_weight, regress=False)
        return self

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote for each row, in the order of `classes_`; or its probability."""
        check_is_fitted(self)
        found = self._answer(self._table(X, reset=False), shares=True)
        figure = "probability_" if self.calibrate else "share_"
        shares = np.column_stack([floats(found[name]) for name in found.column_names if name.startswith(figure)])
        shares[np.nansum(shares, axis=1) == 0] = self.class_prior_
        if self.calibrate:
            return shares
        largest_class = int(self.class_prior_.argmax())
        winners = found["prediction"].cast(pa.int64()).fill_null(largest_class).to_numpy()
        # scikit-learn takes the first largest share for the winner, so in a tied vote ours gets the last bit.
        passed_over = np.flatnonzero(shares.argmax(axis=1) != winners)
        shares[passed_over, winners[passed_over]] = np.nextafter(shares[passed_over].max(axis=1), 1)
        return shares

    def predict(self, X: Any) -> Any:
        """The class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


class KNNRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Predicts a number from the nearest examples. Parameters are knndb's options.

    A row without neighbours gets NaN.
    """

    _task = "regress"

    @takes(RegressorParameters)
    def __init__(self, parameters: RegressorParameters) -> None:
        self._keep(parameters)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Load the examples X, with their numbers y. `sample_weight` multiplies each one's vote."""
        self._fit(X, self._targets(y, dtype=float), sample_weight, regress=True)
        return self

    def predict(self, X: Any) -> Any:
        """The number for each row."""
        check_is_fitted(self)
        return np.array(floats(self._answer(self._table(X, reset=False))["prediction"]))
