"""Works out what a command's options ask to be decided, and the calibration that this takes."""

from typing import NamedTuple

from knndb.api.searching import Search
from knndb.common.errors import KnnError
from knndb.decisions import calibration
from knndb.decisions.calibration import Calibration
from knndb.decisions.policy import Policy, policy_for
from knndb.options.settings import Settings
from knndb.prediction.model import Model
from knndb.runs.records import Origin


class Deciding(NamedTuple):
    policy: Policy | None
    origin: Origin
    notes: list[str]


def deciding(search: Search, model: Model, wants_probabilities: bool) -> Deciding:
    """Probabilities that are only wanted, and not asked for by an option, are left out where they cannot be had."""
    settings, origin = search.settings, Origin(None if search.saved is None else search.saved.name)
    is_wanted = wants_probabilities and model.task.has_classes and settings.calibrate is None
    if not (settings.needs_calibration or is_wanted):
        return Deciding(None, origin, [])
    try:
        found, notes = _calibration(search, model)
    except KnnError:
        if settings.needs_calibration:
            raise
        return Deciding(None, origin, [])
    policy = policy_for(settings, found, search.training)
    return Deciding(policy, Origin(origin.model, found), notes + policy.notes())


def _calibration(search: Search, model: Model) -> tuple[Calibration, list[str]]:
    saved = search.saved
    is_as_tuned = saved is not None and Settings(**saved.settings).up_to_the_vote == search.settings.up_to_the_vote
    if saved is not None and saved.calibration is not None and is_as_tuned:
        return calibration.from_json(saved.calibration), []
    from knndb.validation import calibrating  # SciPy is slow to import

    note = "Calibrated on held-out examples for this command alone. `tune --save` with these options would keep that."
    return calibrating.on_sample(search.engine, model), [] if saved is None else [note]
