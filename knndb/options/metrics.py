"""What each metric's name means."""

from typing import NamedTuple


class Metric(NamedTuple):
    """`power` is the p of (Σ w·dᵖ)^(1/p); None leaves it to the user."""

    power: float | None
    scale: str
    missing: str = "far"
    average: bool = False
    unit_gap: bool = False  # a missing value is at distance 1, as published
    form: str = "sum"  # how terms combine: sum, largest or cosine
    only_kind: str | None = None  # the local distance of every attribute, whatever its own
    nominal_kind: str | None = None  # of nominal attributes, if it is a value difference
    is_learned: bool = False  # its weights and local distances are fitted to the labels
    spreads: tuple[str, ...] = ("vector",)  # the types whose numbers count as an attribute each


METRICS = {
    "mixed": Metric(1, "robust", average=True, spreads=()),
    "gower": Metric(1, "range", missing="skip", average=True),
    "hamming": Metric(1, "none", only_kind="overlap", spreads=("vector", "location")),
    "manhattan": Metric(1, "none"),
    "euclidean": Metric(2, "none"),
    "minkowski": Metric(None, "none"),
    "chebyshev": Metric(1, "none", form="largest"),
    "cosine": Metric(2, "none", unit_gap=True, form="cosine"),
    "heom": Metric(2, "range", unit_gap=True),
    "hvdm": Metric(2, "4std", unit_gap=True, nominal_kind="hvdm"),
    "learned": Metric(1, "robust", is_learned=True, spreads=()),
}
