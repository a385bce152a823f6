"""The one chart: each rate with its interval, against the bar. Drawn for a phone's width."""

import io
import threading
from typing import TYPE_CHECKING

from trial import words
from trial.buckets import Bucket
from trial.results.report import Report
from trial.stats import Rate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, each with its own shape, so that neither is needed alone.
_STYLES = (("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "D"), ("#CC79A7", "^"), ("#444444", "v"))
_INK, _FAINT = "#1a1a1a", "#5f6368"
_WIDTH, _DPI = 4.5, 240
_ROW = 0.3  # inches
_drawing = threading.Lock()  # matplotlib's font cache is shared, and not thread-safe


def chart(report: Report) -> bytes:
    """A PNG of a closed trial."""
    from matplotlib.figure import Figure

    groups: list[Bucket | None] = [None, *(b for b in Bucket if report.plan.cases[b])]
    rows = len(groups) * (len(report.ranking) + 1.15)
    with _drawing:
        figure = Figure(figsize=(_WIDTH, 1.25 + rows * _ROW), dpi=_DPI, layout="constrained")
        axes = figure.add_subplot()
        row = 0.0
        for group in groups:
            label = group.label if group else "Overall"
            _write(axes, 0, row, label, size=12 if group else 13, weight="bold")
            for index, results in enumerate(report.ranking):
                row += 1
                result = results.figures
                rate = result.buckets[group] if group else result.overall
                _plot(axes, row, rate, index, results.tool.name if group is None else None)
                if group is None and result.best_case != rate:
                    _plot_best_case(axes, row, result.best_case, index)
            row += 1.15
        _frame(axes, report, row - 1.15)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", facecolor="white")
    return picture.getvalue()


def _write(axes: "Axes", x: float, y: float, text: str, **style: object) -> None:
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.text(x, y, text, {"color": _INK, "va": "center", "bbox": backing, **style})


def _plot(axes: "Axes", row: float, rate: Rate, index: int, name: str | None) -> None:
    colour, marker = _STYLES[index % len(_STYLES)]
    low, value, high = (100 * (part or 0) for part in (rate.low, rate.rate, rate.high))
    axes.plot([low, high], [row, row], color=colour, linewidth=5, alpha=0.4, solid_capstyle="butt")
    label = words.shorten(name, 22) if name else None
    axes.plot(value, row, marker, color=colour, markersize=9, clip_on=False, label=label, zorder=4)
    _write(axes, 104, row, words.rate(rate), size=11)


def _plot_best_case(axes: "Axes", row: float, best: Rate, index: int) -> None:
    colour, marker = _STYLES[index % len(_STYLES)]
    axes.plot(100 * (best.rate or 0), row, marker, color=colour, ms=9, mfc="white", clip_on=False)


def _frame(axes: "Axes", report: Report, last_row: float) -> None:
    plan, top = report.plan, -0.7
    axes.set(xlim=(-2, 102), ylim=(last_row + 0.7, top), yticks=[])
    axes.set_xticks(range(0, 101, 25), [f"{tick}%" for tick in range(0, 101, 25)])
    axes.tick_params(labelsize=10, colors=_FAINT, length=0)
    axes.grid(axis="x", color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.axvline(plan.bar, color=_INK, linestyle="--", linewidth=1.4)
    _write(axes, plan.bar, top - 0.35, f"bar {plan.bar:g}%", size=11, ha="center", weight="bold")
    key = "Cases correct, with 95% intervals"
    if any(r.figures.best_case != r.figures.overall for r in report.ranking):
        key += "\nClosed early: filled is the worst case, hollow the best"
    figure = axes.figure
    figure.supxlabel(key, size=10, color=_FAINT)
    only = report.ranking[0]
    if len(report.ranking) == 1:
        title = f"{words.shorten(only.tool.name, 18)}: {only.figures.verdict}"
    else:
        title = "head-to-head"
        axes.legend(
            loc="upper left", bbox_to_anchor=(0, 0), borderaxespad=1.8, ncols=2, frameon=False
        )
    figure.suptitle(f"Trial {report.trial.id} · {title}", size=14, weight="bold", color=_INK)
