"""The scores of a validation."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import nullable
from knndb.common.display import cell, count
from knndb.common.errors import listing
from knndb.examples.training import Training
from knndb.prediction.scoring import ClassScores, regression_summary
from knndb.reports import as_options, classes_by_size
from knndb.results.named import ClassificationReport, RegressionReport
from knndb.results.tables import Section, Table, table_of
from knndb.validation.policy_scores import Decisions, Score, of_ranges
from knndb.validation.trials import Trial

_CLASSES_SHOWN = 30
_DENSE_CLASSES = 200


def describe(trial: Trial, training: Training, run: str | None) -> ClassificationReport | RegressionReport:
    heading = f"Scored on {trial.method}, with {as_options(trial.settings.chosen())}."
    if trial.task.has_classes:
        return _classification(trial, training, heading, run)
    return _regression(trial, training, heading, run)


def _classification(trial: Trial, training: Training, heading: str, run: str | None) -> ClassificationReport:
    scores = ClassScores.of(trial.actual_labels, trial.predicted_labels)
    labels = scores.classes.to_pylist()
    largest = classes_by_size(training)["label"][0].as_py()
    summary: dict[str, Any] = scores.summary()
    summary["baseline"] = pc.mean(pc.equal(trial.actual_labels, largest)).as_py()
    of_largest = ClassScores(
        scores.classes, scores.actual, np.full(len(scores.actual), _code_of(largest, labels))
    ).summary()
    beside_baselines = {
        name: Score(summary[name], of_largest[name]) for name in ("accuracy", "balanced_accuracy", "macro_f1")
    }
    decisions = Decisions.of(trial, training)
    beside_baselines.update(decisions.scores() if decisions else {})
    summary.update({name: score.value for name, score in beside_baselines.items()})
    table, referral = _scores_table(beside_baselines), _referral(decisions, trial) if decisions else None
    classes, confusion = _by_class(scores, decisions if trial.settings.coverage else None), _confusion(scores)

    sections: list[Section] = [
        f"Accuracy {summary['accuracy']:.2%} ({summary['correct']:,} of {summary['total']:,}); always answering "
        f"{largest!r} scores {summary['baseline']:.2%}.",
        heading,
        _side_by_side(beside_baselines),
    ]
    notes = trial.notes + _unanswered(int(np.count_nonzero(scores.predicted < 0)), "count as wrong")
    unseen = set(labels).difference(training.classes["label"].to_pylist())
    if unseen:
        notes.append(f"No example has the label {listing(sorted(unseen), 3)}, so it cannot be predicted.")
    if len(labels) <= _CLASSES_SHOWN:
        sections += [classes, "Confusion matrix, with a column for each prediction:", _as_matrix(confusion)]
    else:
        sections.append(f"--format json has the figures for each of the {len(labels):,} classes.")
        if training.has_numeric_label:
            notes.append("The labels are numbers: --regress scores them as such.")
    if referral is not None and len(referral) > 1:
        sections += ["If a person took the most doubtful cases, the rest would have:", referral]
    return ClassificationReport(
        main=pa.Table.from_pylist([summary]),
        sections=sections,
        notes=notes,
        method=trial.method,
        outliers=trial.outliers,
        classes=classes,
        confusion=confusion,
        scores=table,
        referral=referral,
        run=run,
        **summary,
    )


def _code_of(label: str, labels: list[str]) -> int:
    return labels.index(label) if label in labels else -1


def _scores_table(scores: dict[str, Score]) -> Table:
    rows = [{"score": name, **score._asdict()} for name, score in scores.items()]
    return Table(table_of(rows, ("score", "value", "baseline")))


def _side_by_side(scores: dict[str, Score]) -> Table:
    """For a reader: scores of unlike sizes share a column, so each has the digits that suit it."""
    rows = [
        [name, *(cell(None if each is None else round(each, 10)) for each in score)] for name, score in scores.items()
    ]
    return Table(pa.table(list(zip(*rows, strict=True)), names=["", "score", "baseline"]))


def _referral(decisions: Decisions, trial: Trial) -> Table:
    """Where every mistake costs 1, the cost is the error."""
    has_costs = trial.settings.cost or trial.settings.costs
    return Table(table_of(decisions.referral(), ("refer", "referred", "error", "cost")[: 4 if has_costs else 3]))


def _by_class(scores: ClassScores, with_sets: Decisions | None) -> Table:
    columns = {
        "label": scores.classes.to_pylist(),
        "examples": scores.support,
        "precision": scores.precision,
        "recall": scores.recall,
        "f1": scores.f1,
    }
    if with_sets is not None:
        covered = np.bincount(scores.actual, with_sets.are_covered, len(scores.classes))
        columns["coverage"] = nullable(covered / np.where(scores.support, scores.support, np.nan))
    return Table(pa.table(columns))


def _confusion(scores: ClassScores) -> dict[str, dict[str, int]]:
    """With very many classes, the zeros are left out."""
    labels = scores.classes.to_pylist()
    always_listed = labels if len(labels) <= _DENSE_CLASSES else []
    confusion = {label: dict.fromkeys(always_listed, 0) for label in labels}
    for (actual, predicted), times in scores.confusions().items():
        if predicted >= 0:
            confusion[labels[actual]][labels[predicted]] = times
    return confusion


def _as_matrix(confusion: dict[str, dict[str, int]]) -> Table:
    labels = list(confusion)
    counts = [[confusion[actual][predicted] for actual in labels] for predicted in labels]
    return Table(pa.table([labels, *counts], names=["actual", *labels]))


def _regression(trial: Trial, training: Training, heading: str, run: str | None) -> RegressionReport:
    actual = trial.actual_numbers
    summary: dict[str, Any] = regression_summary(actual, trial.predicted_numbers)
    labels = training.sample().examples.targets
    median = float(np.nanmedian(labels))
    is_left_out = np.isnan(trial.predicted_numbers)
    of_median = regression_summary(actual, np.where(is_left_out, np.nan, median))
    of_mean = regression_summary(actual, np.where(is_left_out, np.nan, np.nanmean(labels)))
    baselines = {"mae": of_median, "rmse": of_mean, "r2": of_mean, "mape": of_median}
    beside_baselines = {name: Score(summary[name], baseline[name]) for name, baseline in baselines.items()}
    beside_baselines.update(of_ranges(trial, labels))
    del summary["mape"]  # it comes after the columns that the first release printed
    summary["baseline_mae"] = of_median["mae"]
    summary.update({name: score.value for name, score in beside_baselines.items()})
    table = _scores_table(beside_baselines)
    sections: list[Section] = [
        f"Mean absolute error {cell(summary['mae'])} over {count(summary['total'], 'prediction')}; "
        f"always answering the median, {cell(median)}, scores {cell(summary['baseline_mae'])}.",
        heading,
        _side_by_side(beside_baselines),
    ]
    return RegressionReport(
        main=pa.Table.from_pylist([summary]),
        sections=sections,
        notes=trial.notes + _unanswered(len(actual) - summary["total"], "are left out of the scores"),
        method=trial.method,
        outliers=trial.outliers,
        scores=table,
        run=run,
        **summary,
    )


def _unanswered(queries: int, fate: str) -> list[str]:
    return [f"Queries that got no prediction {fate}: {queries:,}."] if queries else []
