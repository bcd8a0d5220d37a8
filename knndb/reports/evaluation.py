"""The scores of a validation."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.display import cell, count
from knndb.common.errors import listing
from knndb.examples.training import Training
from knndb.reports import as_options
from knndb.results.tables import Report, Table
from knndb.validation.scoring import ClassScores, regression_summary
from knndb.validation.trials import Trial

_CLASSES_SHOWN = 30
_DENSE_CLASSES = 200


def describe(trial: Trial, training: Training) -> Report:
    heading = f"Scored on {trial.method}, with {as_options(trial.settings.chosen())}."
    return (_regression if trial.task == "regress" else _classification)(trial, training, heading)


def _classification(trial: Trial, training: Training, heading: str) -> Report:
    scores = ClassScores.of(trial.actual_labels, trial.predicted_labels)
    majority = training.classes.sort_by([("size", "descending"), ("label", "ascending")])["label"][0].as_py()
    summary = scores.summary() | {"baseline": pc.mean(pc.equal(trial.actual_labels, majority)).as_py()}
    labels, confusions = scores.classes.to_pylist(), scores.confusions()
    per_class = Table(
        pa.table(
            {
                "label": labels,
                "examples": scores.support,
                "precision": scores.precision,
                "recall": scores.recall,
                "f1": scores.f1,
            }
        )
    )
    confusion = {label: dict.fromkeys(labels if len(labels) <= _DENSE_CLASSES else (), 0) for label in labels}
    for (actual, predicted), times in confusions.items():
        if predicted >= 0:
            confusion[labels[actual]][labels[predicted]] = times
    sections: list[str | Table] = [
        f"Accuracy {summary['accuracy']:.2%} ({summary['correct']:,} of {summary['total']:,}); always answering "
        f"{majority!r} scores {summary['baseline']:.2%}.",
        f"Balanced accuracy {summary['balanced_accuracy']:.2%}, macro F1 {summary['macro_f1']:.4f}.",
        heading,
    ]
    notes = trial.notes + _unanswered(int((scores.predicted < 0).sum()), "count as wrong")
    if unseen := sorted(set(labels).difference(training.classes["label"].to_pylist())):
        notes.append(f"No example has the label {listing(unseen, 3)}, so it cannot be predicted.")
    if len(labels) <= _CLASSES_SHOWN:
        columns = [labels, *([confusion[actual][label] for actual in labels] for label in labels)]
        matrix = Table(pa.table(columns, names=["actual", *labels]))
        sections += [per_class, "Confusion matrix, with a column for each prediction:", matrix]
    else:
        sections.append(f"--format json has the figures for each of the {len(labels):,} classes.")
        notes += ["The labels are numbers: --regress scores them as such."] * training.has_numeric_label
    facts = summary | {"method": trial.method, "outliers": trial.outliers, "classes": per_class, "confusion": confusion}
    return Report(pa.Table.from_pylist([summary]), facts, sections, notes)


def _regression(trial: Trial, training: Training, heading: str) -> Report:
    actual, predicted = trial.actual_numbers, trial.predicted_numbers
    summary = regression_summary(actual, predicted)
    usual = float(np.nanmedian(training.examples.targets))
    summary["baseline_mae"] = float(np.abs(actual - usual).mean())
    sections = [
        f"Mean absolute error {cell(summary['mae'])} over {count(int(summary['total']), 'prediction')}; "
        f"always answering the median, {cell(usual)}, scores {cell(summary['baseline_mae'])}.",
        f"Root mean squared error {cell(summary['rmse'])}, R² {cell(summary['r2'])}.",
        heading,
    ]
    notes = trial.notes + _unanswered(len(actual) - int(summary["total"]), "are left out of the scores")
    facts = summary | {"method": trial.method, "outliers": trial.outliers}
    return Report(pa.Table.from_pylist([summary]), facts, sections, notes)


def _unanswered(queries: int, fate: str) -> list[str]:
    return [f"Queries that got no prediction {fate}: {queries:,}."] * (queries > 0)
