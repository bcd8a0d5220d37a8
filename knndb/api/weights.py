"""The group `weights`."""

import dataclasses
from collections.abc import Mapping

import pyarrow as pa

from knndb.api.workspace import Workspace, check_name, refuse_replacing
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.examples.stored import StoredTraining
from knndb.options.call import takes
from knndb.options.commands import LearnWeights
from knndb.options.declaration import amount
from knndb.results.tables import Table, table_of
from knndb.storage import datasets
from knndb.storage import weights as stored
from knndb.storage.store import Store


class WeightCommands:
    """`db.weights`: set or learn named sets of attribute weights."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def set(
        self,
        name: str,
        weight_set: str,
        weights: Mapping[str, float] | None = None,
        /,
        *,
        replace: bool = False,
        **named: float,
    ) -> Table:
        """Set some attributes' weights, in a new set or an existing one. `replace` starts the set afresh.

        Give the weights as a dictionary, or as keywords. An attribute that is not named weighs 1.

        >>> db.weights.set("penguins", "bills", {"bill_length_mm": 3}, year=0)["weight"]
        [1.0, 3.0, 1.0, 1.0, 1.0, 1.0, 0.0]
        """
        check_name("weight set", weight_set)
        with self._workspace.using(writes=True) as store, store.transaction():
            training = self._workspace.training(store, name)
            is_edit = stored.exists(store, training.dataset, weight_set) and not replace
            before = stored.read(store, training.dataset, weight_set if is_edit else None)
            given = dict(before.given)
            for attribute, weight in dict(weights or {}, **named).items():
                given[_compared_name(training, attribute)] = amount(f"The weight of {attribute!r}", weight)
            return _write(store, training, weight_set, dataclasses.replace(before, given=given))

    @takes(LearnWeights)
    def learn(self, call: LearnWeights) -> Table:
        """Learn weights from the labels. Each is its score over the best one, raised to `power`.

        >>> max(db.weights.learn("penguins", "learned")["weight"])
        1.0
        """
        from knndb.prediction import weighting
        from knndb.search.engine import Engine

        check_name("weight set", call.weight_set)
        if call.power == 0:
            raise KnnError("--power must be above 0.")
        with self._workspace.using(writes=True) as store:
            training = self._workspace.training(store, call.name)
            if stored.exists(store, training.dataset, call.weight_set) and not call.replace:
                raise refuse_replacing("weight set", call.weight_set)
            regress = training.has_numeric_label if call.regress is None else call.regress
            recipe = stored.Recipe(call.method, bool(regress), call.power)
            learned = weighting.learn(Engine(store, self._workspace.progress), training, recipe)
            with store.transaction():
                return _write(store, training, call.weight_set, stored.WeightSet(learned=learned, recipe=recipe))

    def list(self, name: str | None = None) -> Table:
        """The weight sets of one dataset, or of all."""
        rows = []
        with self._workspace.using() as store:
            for each in datasets.names(store) if name is None else [name]:
                dataset = self._workspace.training(store, each).dataset
                for weight_set, weights in sorted(stored.read_all(store, dataset).items()):
                    method = None if weights.recipe is None else weights.recipe.method
                    rows.append({"dataset": dataset.name, "weight_set": weight_set, "learned_by": method})
        return Table(table_of(rows, ("dataset", "weight_set", "learned_by")))

    def show(self, name: str, weight_set: str) -> Table:
        """Each compared attribute's weight."""
        with self._workspace.using() as store:
            training = self._workspace.training(store, name)
            return _as_table(training, stored.read(store, training.dataset, weight_set))

    def drop(self, name: str, weight_set: str) -> None:
        """Remove a weight set. Runs keep the weights that they used."""
        with self._workspace.using(writes=True) as store, store.transaction():
            dataset = self._workspace.training(store, name).dataset
            stored.read(store, dataset, weight_set)
            stored.drop(store, dataset, weight_set)


def _compared_name(training: StoredTraining, name: str) -> str:
    attribute = training.schema.attributes[training.schema.slots[name]]
    if attribute.part_of is not None:
        raise KnnError(
            f"{attribute.name!r} is part of {attribute.part_of!r}, which takes one weight for all its parts."
        )
    if not attribute.compared:
        raise KnnError(
            f"{attribute.name!r} is kept but not compared, so it takes no weight. See `attributes set --compare`."
        )
    return attribute.name


def _write(store: Store, training: StoredTraining, name: str, weights: stored.WeightSet) -> Table:
    table = _as_table(training, weights)
    if not any(table["weight"]):
        raise KnnError("Every attribute would have weight 0, which leaves nothing to compare.")
    stored.write(store, training.dataset, name, weights)
    return table


def _as_table(training: StoredTraining, weights: stored.WeightSet) -> Table:
    names = [training.schema.attributes[slot].name for slot in training.schema.compared]
    values = weights.values
    return Table(pa.table({"attribute": names, "weight": [values.get(fold(name), 1.0) for name in names]}))
