"""The examples that a shortlist in memory has to consider."""

import numpy as np

from knndb.common.arrays import Ints
from knndb.index.points import copy_numbers
from knndb.search.plan import Plan


def eligible_rows(plan: Plan) -> Ints:
    """Of the examples that could be any query's neighbour."""
    training = plan.training
    eligible = training.examples.is_labelled if plan.labelled_only else np.ones(training.size, bool)
    if plan.most_copies:
        eligible = eligible & (copy_numbers(training, plan.measure) <= plan.most_copies)
    return np.flatnonzero(eligible)
