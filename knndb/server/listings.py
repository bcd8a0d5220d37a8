"""What the review pages list, read by the files of sql/review."""

from typing import Any, NamedTuple

from knndb.api.database import Database
from knndb.common.errors import unknown
from knndb.storage import templates

Row = dict[str, Any]

ROWS_ON_A_PAGE = 50
_MOST_CHOICES = 200


class Page(NamedTuple):
    rows: list[Row]
    number: int
    has_next: bool


class Listings:
    def __init__(self, db: Database) -> None:
        self._db = db

    def runs(self, page: int) -> Page:
        return self._page("runs", page)

    def run(self, name: str) -> Row:
        rows = self._rows("run", run=name)
        if not rows:
            raise unknown("run", name, ())
        return rows[0]

    def queries(self, run: str, show: str, find: str, page: int) -> Page:
        return self._page("queries", page, run=run, show=show, find=find)

    def takes_an_outcome(self, run: Row, query: str) -> bool:
        """A query that came with its own label keeps it."""
        if run["task"] not in ("classify", "regress") or run["held_out"]:
            return False
        return not self._rows("own_label", run=run["run"], query=query)

    def classes(self, dataset: str) -> list[str]:
        """Empty, if they are too many to choose from."""
        labels = self._db.datasets.show(dataset).classes["label"]
        return sorted(labels) if len(labels) <= _MOST_CHOICES else []

    def form_for(self, dataset: str | None) -> Row:
        """The datasets with a label, and for this one or the first, its fields and the ways to answer."""
        datasets = [row["dataset"] for row in self._db.datasets.list() if row["label"] is not None]
        chosen = dataset or next(iter(datasets), None)
        if chosen is None:
            return {"datasets": [], "dataset": None}
        if chosen not in datasets:
            raise unknown("dataset", chosen, datasets, "the labelled ones")
        return {
            "datasets": datasets,
            "dataset": self._db.datasets.show(chosen),
            "fields": self._rows("fields", dataset=chosen, most=_MOST_CHOICES),
            "methods": self._rows("methods", dataset=chosen),
        }

    def _page(self, template: str, number: int, **parameters: Any) -> Page:
        rows = self._rows(template, skipped=(number - 1) * ROWS_ON_A_PAGE, most=ROWS_ON_A_PAGE + 1, **parameters)
        return Page(rows[:ROWS_ON_A_PAGE], number, has_next=len(rows) > ROWS_ON_A_PAGE)

    def _rows(self, template: str, /, **parameters: Any) -> list[Row]:
        return list(self._db.sql(templates.render(f"review/{template}"), parameters))
