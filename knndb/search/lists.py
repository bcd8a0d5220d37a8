"""Has SQL work out the local distances between values that are lists, a few pairs at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints, floats
from knndb.distances.expressions import Value
from knndb.distances.local.base import LocalDistance
from knndb.index.points import placed_examples
from knndb.search.plan import Plan
from knndb.storage.session import Session

_ENTRIES_AT_ONCE = 1 << 21
_QUERY, _EXAMPLE = (Value("", bag=f"{side}_bag", numbers=f"{side}_numbers") for side in ("query", "example"))


class ListTerm:
    def __init__(self, plan: Plan, local: LocalDistance) -> None:
        training = plan.training
        self.column = f"d{local.slot}"
        self._formula = plan.sql.local_distance(local, _QUERY, _EXAMPLE)
        self._queries = local.lists(plan.asked, plan.measure.placed(local, plan.coordinates))
        self._examples = training.remember(
            ("lists", local), lambda: local.lists(training.cases, placed_examples(training, plan.measure, local))
        )
        entries = _mean_length(self._queries) + _mean_length(self._examples)
        self._pairs_at_once = int(_ENTRIES_AT_ONCE / (entries + 1)) + 1

    def distances(self, session: Session, query_rows: Ints, example_rows: Ints) -> Floats:
        """NaN where a value is missing."""
        distances = np.empty(len(query_rows))
        for first in range(0, len(query_rows), self._pairs_at_once):
            pairs = np.arange(first, min(first + self._pairs_at_once, len(query_rows)))
            columns = {f"query_{name}": lists.take(query_rows[pairs]) for name, lists in self._queries.items()}
            columns.update(
                {f"example_{name}": lists.take(example_rows[pairs]) for name, lists in self._examples.items()}
            )
            session.put("lists", pa.table({"pair": pairs, **columns}))
            found = session.fetch("search/lists", formula=self._formula)
            distances[found["pair"].to_numpy()] = floats(found["distance"])
        return distances


def _mean_length(lists: dict[str, pa.Array]) -> float:
    return float(sum(pc.mean(pc.list_value_length(each)).as_py() or 0 for each in lists.values()))
