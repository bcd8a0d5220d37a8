"""The reports that commands return. Their fields are the keys of `--format json`, in order."""

from collections.abc import Callable
from dataclasses import InitVar
from datetime import datetime
from typing import Any

import pyarrow as pa

from knndb.results.tables import Report, Table, findings


@findings
class DatasetReport(Report):
    """How a dataset's columns were read. Its rows are `attributes`.

    Attributes:
        dataset: Its name.
        version: Its version, which each change raises.
        label: The column to predict, if it has one.
        examples: How many examples it has.
        unlabelled: How many of them lack a label.
        parent: The dataset that it stands for, if it holds prototypes.
        attributes: Each column's role, type, missing count and values.
        classes: How many examples have each label, largest class first.
    """

    dataset: str
    version: int
    label: str | None
    examples: int
    unlabelled: int
    parent: str | None
    attributes: Table
    classes: Table


@findings
class PrototypesReport(DatasetReport):
    """The dataset that `prototypes` stored. Its `classes` also has each one's size before.

    Attributes:
        kept: How many prototypes it has.
        total: How many examples its parent has.
        share: The one over the other.
    """

    kept: int
    total: int
    share: float


@findings
class RelabelReport(Report):
    """What `examples.relabel` changed. Its rows are `changes`.

    Attributes:
        version: The dataset's version now.
        changes: Each example, with its label before and after.
    """

    version: int
    changes: Table


@findings
class ClassificationReport(Report):
    """How well some settings classify. Its one row holds the scores.

    Attributes:
        correct: How many queries got their own label.
        total: How many queries were scored.
        accuracy: The one over the other.
        balanced_accuracy: The mean of the classes' recalls.
        macro_f1: The mean of the classes' F1 scores.
        baseline: The accuracy of always answering the largest class.
        method: How the queries were held out, in words.
        outliers: How many queries are outliers. A held-out example is one only if it has no neighbours.
        classes: Each class's size, precision, recall and F1, and any coverage.
        confusion: Counts by actual label, and then by prediction.
        auc: The area under the ROC curve; of over two classes, the mean of each against the rest.
        log_loss: The mean of minus the logarithm of the true class's probability.
        brier: The mean squared error of the probabilities.
        calibration_error: How far the likeliest class's probability is, on average, from how often it is right.
        cost: With costs, the mean cost of a query. One that is referred costs its review.
        total_cost: The same for all of them together.
        referred: With `refer`, the share of the queries that are referred.
        coverage: With `coverage`, the share whose set of labels holds their own.
        width: The mean size of those sets.
        scores: Each score beside that of always giving one answer.
        referral: For several values of `refer`: the share referred, and the error and mean cost among the rest.
        run: The run that holds the predictions, if one does.
        drift: From `runs.score`, how far the queries are from the examples in each attribute.
    """

    correct: int
    total: int
    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    baseline: float
    method: str
    outliers: int
    classes: Table
    confusion: dict[str, dict[str, int]]
    auc: float | None = None
    log_loss: float | None = None
    brier: float | None = None
    calibration_error: float | None = None
    cost: float | None = None
    total_cost: float | None = None
    referred: float | None = None
    coverage: float | None = None
    width: float | None = None
    scores: Table
    referral: Table | None
    run: str | None
    drift: Table | None = None


@findings
class RegressionReport(Report):
    """How well some settings predict a number. Its one row holds the scores.

    Attributes:
        total: How many queries got a prediction.
        mae: The mean absolute error.
        rmse: The root mean squared error.
        r2: The share of the labels' variance that the predictions account for.
        baseline_mae: The mean absolute error of always answering the median.
        method: How the queries were held out, in words.
        outliers: How many queries are outliers. A held-out example is one only if it has no neighbours.
        mape: The mean absolute error as a share of the label; NaN if a label is 0.
        coverage: With `coverage`, the share of the labels that lie in their ranges.
        width: The mean width of those ranges.
        scores: Each score beside that of always giving one answer.
        run: The run that holds the predictions, if one does.
        drift: From `runs.score`, how far the queries are from the examples in each attribute.
    """

    total: int
    mae: float
    rmse: float
    r2: float
    baseline_mae: float
    method: str
    outliers: int
    mape: float
    coverage: float | None = None
    width: float | None = None
    scores: Table
    run: str | None
    drift: Table | None = None


@findings
class OutcomesReport(Report):
    """What `runs.outcomes` did. Its rows are `rows`.

    Attributes:
        run: The run's name.
        added: How many outcomes were added or corrected.
        appended: How many cases became examples.
        version: The dataset's version now.
        rows: Each row that was sent, and its status: added, corrected, unchanged, conflicting, repeated,
            contradictory, unknown or empty.
    """

    run: str
    added: int
    appended: int
    version: int
    rows: Table


@findings
class TuningReport(Report):
    """The settings that `tune` chose. Its rows are `ranking`.

    Attributes:
        settings: The best options, where they are not the defaults.
        weights: The best weights: "equal", a weight set's name, or how they were learned.
        scored_by: The name of the score.
        score: What to expect on new cases: the score on examples that no fit and no choice had seen.
        model: The name that they were saved under, if any.
        baseline: The score of always giving one answer.
        errors: The error for each k, with the other settings as in the best.
        ranking: The settings that were tried, each at its best k: the chosen one, then the best first.
    """

    settings: dict[str, Any]
    weights: str
    scored_by: str
    score: float
    model: str | None
    baseline: float
    errors: Table
    ranking: Table


@findings
class ModelReport(Report):
    """A saved model. Its rows are `attributes`.

    Attributes:
        dataset: The dataset that it serves.
        model: Its name.
        task: "classify" or "regress".
        label: The column that it predicts.
        settings: Its search options, where they are not the defaults.
        scored_by: The name of the score that it was chosen by.
        score: What it scored on held-out examples.
        baseline: The score of always giving one answer.
        attributes: Each attribute's importance and weight, most important first. The importances add up to 1.
    """

    dataset: str
    model: str
    task: str
    label: str | None
    settings: dict[str, Any]
    scored_by: str
    score: float
    baseline: float | None
    attributes: Table


@findings
class ExplanationReport(Report):
    """Why a query got its answer. Its rows are `contributions`.

    Attributes:
        run: The run's name.
        query: The query's name.
        prediction: Its class or number; None in a run of `neighbours`.
        confidence: That class's share of the vote.
        probability: The chance that the class is right, if the run was calibrated.
        expected_cost: The cost to expect from that answer.
        referred: With `refer`, whether a person should decide.
        labels: With `coverage`, the classes that it may be, parted by |.
        low: With `coverage`, the low end of a number's range.
        high: The high end.
        outlier: Whether it is unlike the examples.
        reason: Why, if it is.
        actual: Its own label if it came with one, or else its outcome.
        settings: The run's search options.
        values: Its value for each attribute.
        warnings: Its values that are missing, never seen or out of range.
        neighbours: Each neighbour's rank, label, distance, vote, adjusted label and values.
        contributions: What each attribute adds to each neighbour's distance.
        score_parts: Under a learned distance, what each attribute adds to the contribution of `(score)`.
        adjustments: With `adjust`, how much each attribute moves each neighbour's label.
        votes: Each class's score and share, and any probability, expected cost and threshold.
        rival: The nearest example of another class, and what sets it apart.
    """

    run: str
    query: str
    prediction: str | float | None
    confidence: float | None
    probability: float | None
    expected_cost: float | None
    referred: bool | None
    labels: str | None
    low: float | None
    high: float | None
    outlier: bool | None
    reason: str | None
    actual: str | None
    settings: dict[str, Any]
    values: dict[str, str | None]
    warnings: list[dict[str, Any]]
    neighbours: list[dict[str, Any]]
    contributions: Table
    score_parts: Table
    adjustments: Table
    votes: Table
    rival: dict[str, Any] | None
    page: InitVar[Callable[[bool], str]]

    def __post_init__(self, main: pa.Table, page: Callable[[bool], str]) -> None:
        super().__post_init__(main)
        self._page = page

    def to_html(self, whole: bool = True) -> str:
        """One page for a reader who does not know the method. Unless `whole`, just its `<article>`."""
        return self._page(whole)


@findings
class RunReport(Report):
    """A stored run. Its rows are `results`.

    Attributes:
        run: Its name.
        dataset: The dataset that it searched.
        version: That dataset's version at the time.
        task: "classify", "regress", "neighbours" or "impute".
        created_at: When it was made, in UTC.
        settings: Its search options.
        weights: The weight that each attribute had.
        results: The rows that it printed when it was made, with any outcomes since.
        model: The saved model that it used, if any.
        knndb_version: The version of knndb that made it; None for 0.1.0.
    """

    run: str
    dataset: str
    version: int
    task: str
    created_at: datetime
    settings: dict[str, Any]
    weights: dict[str, float]
    results: Table
    model: str | None
    knndb_version: str | None


@findings
class DiffReport(Report):
    """How two runs differ. Its rows are `changed`.

    Attributes:
        total: How many queries both runs have.
        differences: Each setting, weight or version that differs, before and after.
        changed: Each query whose answer differs, before and after.
    """

    total: int
    differences: Table
    changed: Table
