"""A floor under every pair's total of terms: the pairwise ones from their comparers, and the others embedded."""

from collections.abc import Iterator

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.distances.local.pairwise import COMPARER_ERROR, FARTHEST, Comparer, Pairwise
from knndb.examples.cases import Cases
from knndb.search.plan import Plan
from knndb.search.shortlists.floors import FAR_AWAY, in_whole_groups
from knndb.search.shortlists.matrix import eligible_rows, embedded_examples, embedding_for


class Totals:
    """They are in units of the heaviest pairwise weight, so that one term alone needs no arithmetic."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._measure = plan, plan.measure
        self.rows = eligible_rows(plan)
        self._comparers = {local: self._comparer(local) for local in plan.pairwise}
        self._unit = max(local.weight for local in plan.pairwise)
        self._gaps = {local: np.isnan(plan.training.examples.cells[self.rows, local.slot]) for local in plan.pairwise}
        self.is_exact = len(plan.pairwise) == len(self._measure.terms)

        self._embedded = None
        adds_squares_or_terms = self._measure.form == "sum" and self._measure.power in (1, 2)
        if adds_squares_or_terms and not self.is_exact and embedding_for(plan).dimensions:
            self._embedded = embedded_examples(plan, embedding_for(plan), self.rows)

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
        weight = self._measure.all_weight / self._unit if self._measure.skip else len(self._comparers)
        error: Floats = of_one_term * (weight + totals)
        return error

    def blocks(self, rows: Ints, size: int) -> Iterator[Floats]:
        """For each `size` of these queries, a row for each, as `Floors` takes them. Each overwrites the last."""
        queries, count = self._plan.asked.take(rows), len(self.rows)
        by_term = [self._terms(local, queries, size) for local in self._comparers]
        by_term += [self._embedded_terms(rows, size)] if self._embedded else []
        combine = np.maximum if self._measure.form == "largest" else np.add
        padded = np.full((min(size, len(rows)), in_whole_groups(count)), FAR_AWAY)
        for first, (total, *others) in zip(range(0, len(rows), size), zip(*by_term, strict=True), strict=True):
            with np.errstate(over="ignore"):
                for terms in others:
                    combine(total, terms, out=total)
            floors = padded[: len(total)]
            np.minimum(total, np.float32(FARTHEST), out=floors[:, :count])
            if self._measure.skip:
                self._scale_up(floors[:, :count], queries.cells[first : first + size])
            yield floors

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

    def _embedded_terms(self, rows: Ints, size: int) -> Iterator[Floats]:
        embedded = self._embedded
        assert embedded is not None
        points, lengths = embedded.place(self._plan.coordinates, rows, are_examples=False)
        to_units = np.float32(min(embedded.unit**2 / self._unit, FARTHEST))
        for first in range(0, len(rows), size):
            block = slice(first, first + size)
            squared = embedded.floors(points[block], lengths[block], reduce=False)[:, : len(self.rows)]
            squared += (lengths[block, None] * (1 - embedded.slack)).astype(np.float32)
            with np.errstate(over="ignore"):
                squared *= to_units
            yield squared

    def _scale_up(self, totals: Floats, query_cells: Floats) -> None:
        """A pair's total makes up for the attributes that it skips. One that skips them all has no distance."""
        with_gaps = [local for local in self._comparers if self._plan.has_gaps(local)]
        if not with_gaps:
            return
        always_used = sum(local.weight for local in self._measure.active if local not in with_gaps)
        used = np.full(totals.shape, always_used)
        for local in with_gaps:
            used += local.weight * (~np.isnan(query_cells[:, local.slot, None]) & ~self._gaps[local])
        if self._measure.form == "sum":
            np.minimum(totals * self._measure.all_weight / np.where(used, used, 1), FARTHEST, out=totals)
        totals[used == 0] = FAR_AWAY
