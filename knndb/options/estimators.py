"""What the scikit-learn estimators take."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated, Any

from knndb.options import search
from knndb.options.call import Call, signature_of
from knndb.options.declaration import Option
from knndb.options.sources import ColumnTypes


class _AsGiven(Call):
    """scikit-learn wants every parameter kept just as it came, and none checked before `fit`."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        bound = signature_of(self.__class__).bind(*arguments, **keywords)
        bound.apply_defaults()
        vars(self).update(bound.arguments)


class _Parameters(
    _AsGiven, search.Neighbourhood, search.Filter, search.Distance, search.Voting, search.Execution, ColumnTypes
):
    k: int | None = None
    _: KW_ONLY
    weights: Annotated[
        Mapping[str, float] | str | None, Option('A dictionary by column, "mutual-info", "relieff" or "nca".')
    ] = None  # type: ignore[assignment]
    tune: Annotated[bool, Option("Have `fit` choose, by validation, each option that is left at its default.")] = False


class ClassifierParameters(_Parameters, search.ClassVoting, search.ClassPrototypes):
    _: KW_ONLY
    calibrate: Annotated[
        bool, Option("Have `predict_proba` give calibrated probabilities, not shares of the vote.")
    ] = False


class RegressorParameters(_Parameters, search.NumberVoting):
    pass
