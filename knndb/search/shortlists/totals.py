"""A floor under every pair's total of terms: the pairwise ones from their comparers, and the others embedded."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.distances.local.pairwise import COMPARER_ERROR, FARTHEST, Comparer, Pairwise
from knndb.examples.cases import Cases
from knndb.search.plan import Plan
from knndb.search.shortlists.eligible import eligible_rows
from knndb.search.shortlists.embedded import EmbeddedExamples
from knndb.search.shortlists.estimates import Estimates
from knndb.search.shortlists.floors import FAR_AWAY, in_whole_groups
from knndb.search.shortlists.matrix import embedded_examples, embedding_for

# Estimates are in double precision, so they add this little to the error.
_SHARE_OF_OTHERS = 1e-6


class Block(NamedTuple):
    rows: Ints  # of the queries
    floors: Floats  # a row for each, as `Floors` takes them
    pairwise: Floats | None  # the part of them that the comparers gave


class Totals:
    """They are in a unit that leaves one term alone, or an embedding alone, with no arithmetic to do."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._measure = plan, plan.measure
        self.rows = eligible_rows(plan)
        self._comparers = {local: self._comparer(local) for local in plan.pairwise}
        self._gaps = {local: np.isnan(plan.training.examples.cells[self.rows, local.slot]) for local in plan.pairwise}
        self._combine = np.maximum if self._measure.form == "largest" else np.add

        has_other_terms = len(plan.pairwise) < len(self._measure.terms)
        skips = self._measure.skip and any(map(plan.has_gaps, self._measure.active))
        self._estimates = Estimates(plan) if has_other_terms and not skips else None
        self.can_estimate = not (has_other_terms and skips)

        self.embedded, self.reduces = None, False
        adds_squares_or_terms = self._measure.form == "sum" and self._measure.power in (1, 2)
        if adds_squares_or_terms and has_other_terms and embedding_for(plan).dimensions:
            self.embedded = embedded_examples(plan, embedding_for(plan), self.rows)
            # Principal components pay only if the pairs that they leave can be checked.
            self.reduces = self.can_estimate and self.embedded.components is not None
            self.embedded.factor(self.reduces)  # once, before the threads start
        alone = self.embedded.unit**2 if self.embedded else 1.0
        self._unit = max((local.weight for local in plan.pairwise), default=alone)

    def _comparer(self, local: Pairwise) -> Comparer:
        training = self._plan.training
        identity = ("comparer", local, tuple(self._measure.slots), self._plan.labelled_only, len(self.rows))
        return training.remember(identity, lambda: local.comparer(training, training.cases.take(self.rows)))

    def of_distances(self, distances: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return distances**self._measure.power * self._measure.divisor / self._unit

    def as_distances(self, totals: Floats) -> Floats:
        distances: Floats = (totals.clip(0) * self._unit / self._measure.divisor) ** (1 / self._measure.power)
        return distances

    def error(self, totals: Floats) -> Floats:
        """The most by which rounding can have moved totals of this size."""
        power = self._measure.power
        of_one_term = max(2 * power * COMPARER_ERROR, COMPARER_ERROR**power)
        weight = self._measure.all_weight if self._measure.skip else sum(local.weight for local in self._comparers)
        error: Floats = of_one_term * (totals + (weight + _SHARE_OF_OTHERS * self._measure.all_weight) / self._unit)
        return error

    def blocks(self, rows: Ints, size: int) -> Iterator[Block]:
        """For each `size` of these queries. Each block overwrites the last."""
        queries, count = self._plan.asked.take(rows), len(self.rows)
        by_term = [self._terms(local, queries, size) for local in self._comparers]
        room = np.empty((min(size, len(rows)), in_whole_groups(count)), np.float32)
        for first in range(0, len(rows), size):
            own_rows = rows[first : first + size]
            floors, pairwise = room[: len(own_rows)], self._combined([next(terms) for terms in by_term])
            if self.embedded is None:
                np.minimum(0 if pairwise is None else pairwise, np.float32(FARTHEST), out=floors[:, :count])
            else:
                self._add_embedded(self.embedded, own_rows, pairwise, out=floors)
            if self._measure.skip:
                self._scale_up(floors[:, :count], queries.cells[first : first + size])
            floors[:, count:] = FAR_AWAY
            yield Block(own_rows, floors, pairwise)

    def estimated(self, block: Block, queries: Ints, examples: Ints) -> Floats:
        """The totals of some of a block's pairs, right but for `error`. This needs `can_estimate`."""
        if self._estimates is None:
            return block.floors[queries, examples].astype(float)
        others = self._estimates.totals(block.rows[queries], self.rows[examples]) / self._unit
        totals: Floats = others if block.pairwise is None else self._combine(others, block.pairwise[queries, examples])
        return totals.clip(max=FARTHEST)

    def _combined(self, terms: list[Floats]) -> Floats | None:
        with np.errstate(over="ignore"):
            for other in terms[1:]:
                self._combine(terms[0], other, out=terms[0])
        return terms[0] if terms else None

    def _add_embedded(self, embedded: EmbeddedExamples, rows: Ints, pairwise: Floats | None, out: Floats) -> None:
        points, lengths = embedded.place(self._plan.coordinates, rows, are_examples=False)
        embedded.floors(points, lengths, self.reduces, out)
        if pairwise is not None:
            with np.errstate(over="ignore"):
                out *= np.float32(min(embedded.unit**2 / self._unit, FARTHEST))
                out[:, : len(self.rows)] += pairwise
            np.minimum(out, np.float32(FARTHEST), out=out)

    def _terms(self, local: Pairwise, queries: Cases, size: int) -> Iterator[Floats]:
        lacking_examples, is_lacking = np.flatnonzero(self._gaps[local]), np.isnan(queries.cells[:, local.slot])
        for number, terms in enumerate(self._comparers[local].blocks(queries, size)):
            terms[:, lacking_examples] = local.gap or 0
            terms[is_lacking[number * size :][:size]] = local.gap or 0
            if self._measure.power != 1:
                with np.errstate(over="ignore"):
                    np.power(terms.clip(0, out=terms), self._measure.power, out=terms)
            if local.weight != self._unit:
                np.minimum(terms, np.float32(FARTHEST), out=terms)
                terms *= np.float32(local.weight / self._unit)
            yield terms

    def _scale_up(self, totals: Floats, query_cells: Floats) -> None:
        """A pair's total makes up for the attributes that it skips. One that skips them all has no distance."""
        with_gaps = [local for local in self._comparers if self._plan.has_gaps(local)]
        if not with_gaps:
            return
        always_used = sum(local.weight for local in self._measure.active if local not in with_gaps)
        used = np.full(totals.shape, always_used, float)
        for local in with_gaps:
            used += local.weight * (~np.isnan(query_cells[:, local.slot, None]) & ~self._gaps[local])
        if self._measure.form == "sum":
            np.minimum(totals * self._measure.all_weight / np.where(used, used, 1), FARTHEST, out=totals)
        totals[used == 0] = FAR_AWAY
