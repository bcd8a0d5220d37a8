"""What became of the outcomes that were sent, and how far a run's queries have drifted."""

from collections import Counter
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.display import count
from knndb.common.errors import listing
from knndb.datasets.outcomes import Appended, Outcomes
from knndb.results.named import ClassificationReport, OutcomesReport, RegressionReport
from knndb.results.tables import Table, table_of
from knndb.storage.runs import StoredRun

_Scores = TypeVar("_Scores", bound=ClassificationReport | RegressionReport)
_ROWS_SHOWN = 10
_PASSED_OVER = {
    "unknown": "Ids that the run does not have",
    "repeated": "Ids that came again with the same label",
    "contradictory": "Ids that came with different labels, of which none was taken",
    "conflicting": "Ids that have another label already, which stays; --replace corrects an earlier outcome",
    "empty": "Ids without a label",
}


def describe(
    run: StoredRun, given: Outcomes, statuses: pa.Array, appended: Appended, classes: pa.Table | None
) -> OutcomesReport:
    rows = pa.table({"query": given.ids, "outcome": given.labels, "status": statuses})
    counts = Counter(statuses.to_pylist())
    headline = f"Added {count(counts['added'], 'outcome')} to run {run.name!r}"
    headline += f", and corrected {counts['corrected']:,}" if counts["corrected"] else ""
    headline += f"; it had {counts['unchanged']:,} of these already." if counts["unchanged"] else "."
    version = appended.training.dataset.version
    if appended.count:
        headline += f" Appended {count(appended.count, 'example')} to {run.dataset!r}, now version {version}."
    notes = [_on_ids(rows, status) for status in _PASSED_OVER if counts[status]]
    if counts["corrected"]:
        notes.append("A case that was appended before keeps its old label there, until `examples relabel`.")
    if appended.copies:
        notes.append(
            f"Appended cases with the values and label of an earlier example: {appended.copies:,}. "
            "If another run added them already, they now vote twice and flatter `evaluate`."
        )
    if classes is not None:
        unseen = set(given.labels.drop_null().to_pylist()).difference(classes["label"].to_pylist())
        notes += [f"No example that the run searched has the label {listing(sorted(unseen), 3)}."] if unseen else []
    return OutcomesReport(
        main=rows,
        sections=[headline],
        notes=notes,
        run=run.name,
        added=counts["added"] + counts["corrected"],
        appended=appended.count,
        version=version,
        rows=Table(rows),
    )


def _on_ids(rows: pa.Table, status: str) -> str:
    ids = pc.unique(rows.filter(pc.equal(rows["status"], status))["query"]).fill_null("").to_pylist()
    return f"{_PASSED_OVER[status]}: {listing(ids, 3)}."


def with_drift(report: _Scores, shifts: list[dict[str, Any]]) -> _Scores:
    report.drift = Table(table_of(shifts, ("attribute", "shift", "drifted")))
    drifted = [row["attribute"] for row in shifts if row["drifted"]]
    if not drifted:
        report.sections.append("In no attribute have the queries drifted from the examples.")
        return report
    heading = f"The queries have drifted from the examples in {listing(drifted)}. The share that is out of place:"
    report.sections += [heading, Table(table_of(shifts[: min(len(drifted), _ROWS_SHOWN)], ("attribute", "shift")))]
    return report
