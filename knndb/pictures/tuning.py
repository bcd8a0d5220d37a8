"""Error against k."""

from matplotlib.figure import Figure

from knndb.pictures.style import COLOURS, figure
from knndb.reports import as_options
from knndb.reports.tuning import error_name
from knndb.results.named import TuningReport


def draw(report: TuningReport) -> Figure:
    ks, errors = report.errors["k"], report.errors["error"]
    others = dict(report.settings)
    best = others.pop("k")
    drawn = figure(7.5, 4.2)
    axes = drawn.subplots()
    axes.plot(ks, errors, "o-", color=COLOURS[0])
    least = errors[ks.index(best)]
    axes.plot(best, least, "*", color=COLOURS[1], markersize=18, markeredgecolor="black", label=f"chosen: k = {best}")
    axes.set_xscale("log")
    axes.set_xticks(ks, [str(k) for k in ks])
    axes.minorticks_off()
    axes.set(xlabel="k", ylabel=f"error ({error_name(report.scored_by)})")
    axes.set_title(f"Validation error with {as_options(others) or 'the default settings'}", wrap=True)
    axes.legend()
    return drawn
