"""Draws a chart for a phone's width. It runs in a worker process, so it imports little."""

import io
import multiprocessing
import os
import signal
import threading
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, each with its own shape, so that neither is needed alone.
_STYLES = (("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "D"), ("#CC79A7", "^"), ("#444444", "v"))
_INK, _FAINT = "#1a1a1a", "#5f6368"
_WIDTH, _DPI = 4.5, 240
_ROW = 0.3  # inches
_GAP = 1.15  # rows between two groups


class Point(TypedDict):
    """In percent."""

    low: float
    value: float
    high: float
    best: float | None  # after an early close
    label: str


class Picture(TypedDict):
    title: str
    bar: float
    tools: list[str]
    groups: dict[str, list[Point]]  # a point for each tool


def start_worker() -> None:
    """Leave Ctrl-C to the parent, and end with it even after a kill -9."""

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


def draw(picture: Picture) -> bytes:
    from matplotlib.figure import Figure

    rows = len(picture["groups"]) * (len(picture["tools"]) + _GAP)
    figure = Figure(figsize=(_WIDTH, 1.25 + rows * _ROW), dpi=_DPI, layout="constrained")
    axes = figure.add_subplot()
    row = 0.0
    for label, points in picture["groups"].items():
        first = row == 0
        _write(axes, 0, row, label, size=13 if first else 12, weight="bold")
        for index, point in enumerate(points):
            row += 1
            _plot(axes, row, point, index, picture["tools"][index] if first else None)
        row += _GAP
    _frame(axes, picture, row - _GAP)
    png = io.BytesIO()
    figure.savefig(png, format="png", facecolor="white")
    return png.getvalue()


def _write(axes: "Axes", x: float, y: float, text: str, **style: object) -> None:
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.text(x, y, text, {"color": _INK, "va": "center", "bbox": backing, **style})


def _plot(axes: "Axes", row: float, point: Point, index: int, name: str | None) -> None:
    colour, marker = _STYLES[index % len(_STYLES)]
    span = [point["low"], point["high"]]
    axes.plot(span, [row, row], color=colour, linewidth=5, alpha=0.4, solid_capstyle="butt")
    axes.plot(point["value"], row, marker, color=colour, ms=9, clip_on=False, label=name, zorder=4)
    if point["best"] is not None:
        axes.plot(point["best"], row, marker, color=colour, ms=9, clip_on=False, mfc="white")
    _write(axes, 104, row, point["label"], size=11)


def _frame(axes: "Axes", picture: Picture, last_row: float) -> None:
    bar, top = picture["bar"], -0.7
    axes.set(xlim=(-2, 102), ylim=(last_row + 0.7, top), yticks=[])
    axes.set_xticks(range(0, 101, 25), [f"{tick}%" for tick in range(0, 101, 25)])
    axes.tick_params(labelsize=10, colors=_FAINT, length=0)
    axes.grid(axis="x", color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.axvline(bar, color=_INK, linestyle="--", linewidth=1.4)
    _write(axes, bar, top - 0.35, f"bar {bar:g}%", size=11, ha="center", weight="bold")
    key = "Cases correct, with 95% intervals"
    if any(point["best"] is not None for group in picture["groups"].values() for point in group):
        key += "\nClosed early: filled is the worst case, hollow the best"
    if len(picture["tools"]) > 1:
        axes.legend(
            loc="upper left", bbox_to_anchor=(0, 0), borderaxespad=1.8, ncols=2, frameon=False
        )
    axes.figure.supxlabel(key, size=10, color=_FAINT)
    axes.figure.suptitle(picture["title"], size=14, weight="bold", color=_INK)
