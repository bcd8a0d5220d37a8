"""The look that all pictures share."""

from typing import Any

from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]
MARKERS = "os^DvPX<"
GREY = "#9A9A9A"
SCALE = "viridis"

RC: Any = {
    "text.parse_math": False,  # a $ in users' text is a dollar sign
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 10,
    "legend.frameon": False,
    "savefig.dpi": 130,
}


def figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")
