"""The scores of a validation."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.display import cell, count
from knndb.common.errors import listing
from knndb.examples.training import Training
from knndb.prediction.scoring import ClassScores, regression_summary
from knndb.reports import as_options, classes_by_size
from knndb.results.named import ClassificationReport, RegressionReport
from knndb.results.tables import Section, Table
from knndb.validation.trials import Trial

_CLASSES_SHOWN = 30
_DENSE_CLASSES = 200


def describe(trial: Trial, training: Training) -> ClassificationReport | RegressionReport:
    heading = f"Scored on {trial.method}, with {as_options(trial.settings.chosen())}."
    if trial.task.has_classes:
        return _classification(trial, training, heading)
    return _regression(trial, training, heading)


def _classification(trial: Trial, training: Training, heading: str) -> ClassificationReport:
    scores = ClassScores.of(trial.actual_labels, trial.predicted_labels)
    labels = scores.classes.to_pylist()
    largest = classes_by_size(training)["label"][0].as_py()
    summary: dict[str, Any] = scores.summary()
    summary["baseline"] = pc.mean(pc.equal(trial.actual_labels, largest)).as_py()
    classes, confusion = _by_class(scores), _confusion(scores)

    sections: list[Section] = [
        f"Accuracy {summary['accuracy']:.2%} ({summary['correct']:,} of {summary['total']:,}); always answering "
        f"{largest!r} scores {summary['baseline']:.2%}.",
        f"Balanced accuracy {summary['balanced_accuracy']:.2%}, macro F1 {summary['macro_f1']:.4f}.",
        heading,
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
    return ClassificationReport(
        main=pa.Table.from_pylist([summary]),
        sections=sections,
        notes=notes,
        method=trial.method,
        outliers=trial.outliers,
        classes=classes,
        confusion=confusion,
        **summary,
    )


def _by_class(scores: ClassScores) -> Table:
    columns = {
        "label": scores.classes.to_pylist(),
        "examples": scores.support,
        "precision": scores.precision,
        "recall": scores.recall,
        "f1": scores.f1,
    }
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


def _regression(trial: Trial, training: Training, heading: str) -> RegressionReport:
    actual = trial.actual_numbers
    summary: dict[str, Any] = regression_summary(actual, trial.predicted_numbers)
    median = float(np.nanmedian(training.sample().examples.targets))
    summary["baseline_mae"] = float(np.abs(actual - median).mean())
    sections: list[Section] = [
        f"Mean absolute error {cell(summary['mae'])} over {count(summary['total'], 'prediction')}; "
        f"always answering the median, {cell(median)}, scores {cell(summary['baseline_mae'])}.",
        f"Root mean squared error {cell(summary['rmse'])}, R² {cell(summary['r2'])}.",
        heading,
    ]
    return RegressionReport(
        main=pa.Table.from_pylist([summary]),
        sections=sections,
        notes=trial.notes + _unanswered(len(actual) - summary["total"], "are left out of the scores"),
        method=trial.method,
        outliers=trial.outliers,
        **summary,
    )


def _unanswered(queries: int, fate: str) -> list[str]:
    return [f"Queries that got no prediction {fate}: {queries:,}."] if queries else []
