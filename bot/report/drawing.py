"""Draws a chart for a phone's width. It runs in a worker process, so it imports little."""

import io
import math
import multiprocessing
import os
import signal
import textwrap
import threading
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Dark enough to carry a white number, so that no tool is known by its colour alone.
_COLOURS = ("#0072B2", "#B86E00", "#A8477F", "#007A5A", "#444444", "#6A4FB6", "#C2410C", "#3B7F99")
_INK, _FAINT = "#1a1a1a", "#5f6368"
_VERDICTS = {"pass": ("✓", "#116329"), "fail": ("✗", "#b3261e"), "incomplete": ("■", _FAINT)}
_FAILED = {"marker": "X", "color": _VERDICTS["fail"][1], "ms": 10, "mec": "white", "mew": 0.5}
_WIDTH, _DPI = 4.5, 240
_ROW = 0.25  # inches
_LEFT, _RIGHT = -6, 152  # the picture's edges, on the scale of percents
_PLANE_ROWS = 11  # the height of solved against cost
_LOG_FROM = 20  # times between the least cost and the most
_BADGE = 15  # points across


class Plotted(NamedTuple):
    """A rate in percent, or a cost per correct case, with its interval."""

    low: float
    value: float
    high: float
    label: str = ""
    is_range: bool = False  # from the worst case to the best, after an early close


class ToolLine(NamedTuple):
    name: str
    verdict: str
    status: str
    overall: Plotted
    buckets: tuple[Plotted, ...]
    cost: Plotted | None
    cost_in_words: str


class Picture(NamedTuple):
    title: str
    bar: float
    tools: tuple[ToolLine, ...]
    buckets: tuple[str, ...]
    cost_axis: str | None  # its label, or None to leave solved against cost out
    key: tuple[str, ...]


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

    figure = Figure(dpi=_DPI)
    sheet = _Canvas(figure.add_axes((0, 0, 1, 1)), picture.tools)
    sheet.write(picture.title, per_line=36, size=13, weight="bold")
    plane_top = sheet.row + 0.8
    if picture.cost_axis:
        sheet.row = plane_top + _PLANE_ROWS + 2
    top = sheet.row + 1.1
    sheet.label(picture.bar, top - 0.5, f"bar {picture.bar:g}%", ha="center", weight="bold")
    sheet.row = top + 0.7
    for index, tool in enumerate(picture.tools):
        sign, colour = _VERDICTS[tool.verdict]
        number = f"{index + 1}. " if sheet.is_numbered else ""
        sheet.write(number + tool.name, per_line=36, size=12, weight="bold")
        sheet.write(f"{sign} {tool.status}", per_line=42, color=colour, weight="bold")
        if picture.cost_axis:
            sheet.write(tool.cost_in_words, per_line=48, color=_FAINT)
        sheet.plot(tool.overall, index)
        sheet.row += 0.4
    for bucket, label in enumerate(picture.buckets):
        sheet.write(label, per_line=44, size=11)
        for index, tool in enumerate(picture.tools):
            sheet.plot(tool.buckets[bucket], index)
        sheet.row += 0.3
    sheet.scale(top, picture.bar)
    for line in picture.key:
        sheet.write(line, per_line=62, size=9, color=_FAINT)

    sheet.axes.set(xlim=(_LEFT, _RIGHT), ylim=(sheet.row, 0))
    sheet.axes.set_axis_off()
    figure.set_size_inches(_WIDTH, sheet.row * _ROW)
    if picture.cost_axis:
        height = _PLANE_ROWS / sheet.row
        _solved_against_cost(figure, picture, 1 - plane_top / sheet.row - height, height)
    png = io.BytesIO()
    figure.savefig(png, format="png", facecolor="white")
    return png.getvalue()


def _solved_against_cost(figure: "Figure", picture: Picture, bottom: float, height: float) -> None:
    """A tool with no cost stands in a strip of its own, so that it never looks free."""
    tools = picture.tools
    costs = [tool.cost for tool in tools if tool.cost]
    unpriced = [index for index, tool in enumerate(tools) if not tool.cost]
    strip_width = min(0.08 + 0.05 * len(unpriced), 0.35) if unpriced else 0
    plane = _panel(figure, (0.12, bottom, 0.83 - strip_width, height), picture.bar)
    plane.set_title("Cases correct. Up and left is better; ✖ fails", loc="left", size=10)
    plane.set_xlabel(picture.cost_axis or "", size=10, color=_INK, parse_math=False)
    _cost_scale(plane, min(cost.low for cost in costs), max(cost.high for cost in costs))
    places = {n: (plane, tool.cost.value) for n, tool in enumerate(tools) if tool.cost}
    if unpriced:
        strip = _panel(
            figure, (0.99 - strip_width, bottom, strip_width - 0.02, height), picture.bar
        )
        strip.set(xlim=(-0.7, len(unpriced)), xticks=[], yticklabels=[], facecolor="#f4f5f6")
        strip.set_xlabel("no\nfigure", size=9, color=_FAINT)
        places |= {index: (strip, place) for place, index in enumerate(unpriced)}

    dots = {}
    for index, (axes, x) in places.items():
        solved, cost = tools[index].overall, tools[index].cost
        line: dict[str, Any] = {"color": _colour(index), "lw": 1.8, "alpha": 0.5}
        axes.plot((x, x), (solved.low, solved.high), **line)
        if cost:
            axes.plot((cost.low, cost.high), (solved.value, solved.value), **line)
        dot: dict[str, Any] = {"marker": "o", "color": _colour(index)}
        if tools[index].verdict == "fail":  # a veto may lie behind the best place
            dot = _FAILED
        axes.plot(x, solved.value, clip_on=False, zorder=3, **dot)
        dots[index] = tuple(axes.transData.transform((x, solved.value)) * 72 / _DPI)
    if len(tools) > 1:
        _number(plane, dots, plane.transData.transform((1, picture.bar))[1] * 72 / _DPI)


def _panel(figure: "Figure", box: tuple[float, float, float, float], bar: float) -> "Axes":
    ticks = [tick for tick in range(0, 101, 25) if abs(tick - bar) >= 10]
    axes = figure.add_axes(box, ylim=(-3, 103))
    axes.set_yticks([*ticks, bar], [*(f"{tick}%" for tick in ticks), f"bar\n{bar:g}%"])
    axes.tick_params(which="both", length=0, labelsize=9, labelcolor=_FAINT)
    axes.get_yticklabels()[-1].set(color=_INK, weight="bold")
    axes.spines[:].set_visible(False)
    axes.grid(color="#e6e6e6", lw=0.8)
    axes.axhline(bar, color=_INK, linestyle="--", lw=1.3)
    return axes


def _cost_scale(axes: "Axes", least: float, most: float) -> None:
    """Costs may differ a hundredfold, which a plain scale would heap up at zero."""
    from matplotlib.ticker import MaxNLocator, NullLocator

    if 0 < least * _LOG_FROM < most:
        axes.set(xscale="log", xlim=(least / 1.5, most * 1.5))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.set_xlim(-0.04 * most, 1.1 * most)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=(1, 2, 5, 10)))
    axes.xaxis.set_major_formatter(lambda cost, _: f"{cost:.8f}".rstrip("0").rstrip("."))


def _number(axes: "Axes", dots: dict[int, tuple[float, ...]], bar: float) -> None:
    """Each number takes the nearest free spot, so that equal tools all show. All in points.

    It keeps to its dot's side of the bar, since a reader may take it for the dot.
    """
    taken, top = list(dots.values()), axes.bbox.y1 * 72 / _DPI
    turns = [math.radians(degrees) for degrees in (45, 135, -45, -135, 0, 180, 90, -90)]
    for index, (x, y) in dots.items():
        reaches = (_BADGE * (1.05 + ring) for ring in range(len(dots)))
        spots = [(x + far * math.cos(a), y + far * math.sin(a)) for far in reaches for a in turns]
        inside = [at for at in spots if _BADGE < at[0] < _WIDTH * 72 - _BADGE / 2 and at[1] < top]
        side = 1 if y >= bar else -1
        inside.sort(key=lambda at: (at[1] - bar) * side < _BADGE / 2)
        spot = max(inside, key=lambda at: min(_BADGE, *(math.dist(at, each) for each in taken)))
        taken.append(spot)
        leader = {"arrowstyle": "-", "color": _colour(index), "lw": 0.6, "shrinkA": 0}
        badge = axes.annotate(
            str(index + 1), (x, y), spot, "figure points", arrowprops=leader, **_badge(index)
        )
        badge.remove()
        badge.set_zorder(len(dots) - index)  # a later number's line passes under this one
        axes.figure.add_artist(badge)  # so that the strip does not cover it


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _badge(index: int, alpha: float = 1) -> dict[str, Any]:
    circle = {"boxstyle": "circle,pad=0.2", "color": _colour(index), "alpha": alpha}
    text = {"color": "white", "size": 8, "weight": "bold", "ha": "center", "va": "center"}
    return text | {"bbox": circle}


class _Canvas:
    """Fills a picture row by row from the top, so that nothing can overlap."""

    def __init__(self, axes: "Axes", tools: tuple[ToolLine, ...]) -> None:
        self.axes, self.is_numbered, self.row = axes, len(tools) > 1, 1.0
        self.verdicts = [tool.verdict for tool in tools]

    def label(self, x: float, row: float, text: str, **style: Any) -> None:
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        usual = {"color": _INK, "size": 10, "va": "center", "bbox": backing}
        self.axes.text(x, row, text, usual | style, parse_math=False)

    def write(self, text: str, per_line: int, **style: Any) -> None:
        for line in textwrap.wrap(text, per_line, break_on_hyphens=False):
            self.label(0, self.row, line, **style)
            self.row += style.get("size", 10) / 12

    def plot(self, point: Plotted, index: int) -> None:
        # A failed tool must not catch the eye before one that passes, however high its rate.
        is_faded = self.verdicts[index] == "fail" and "pass" in self.verdicts
        colour = _colour(index)
        span, level = (point.low, point.high), (self.row, self.row)
        if point.is_range:
            self.axes.plot(span, level, ":o", color=colour, lw=2, mfc="white", ms=8)
        else:
            alpha = 0.2 if is_faded else 0.45
            self.axes.plot(span, level, color=colour, lw=5, alpha=alpha, solid_capstyle="butt")
        if self.is_numbered:
            badge = _badge(index, 0.6 if is_faded else 1)
            self.axes.text(point.value, self.row, str(index + 1), badge)
        else:
            self.axes.plot(point.value, self.row, "o", color=colour, ms=8)
        self.label(105.5, self.row, point.label, color=_FAINT if is_faded else _INK)
        self.row += 1

    def scale(self, top: float, bar: float) -> None:
        ticks, bottom = range(0, 101, 25), self.row - 0.5
        self.axes.vlines(ticks, top, bottom, color="#e6e6e6", lw=0.8, zorder=0)
        self.axes.vlines(bar, top, bottom, color=_INK, linestyle="--", lw=1.3, zorder=1)
        for tick in ticks:
            self.label(tick, self.row, f"{tick}%", size=9, color=_FAINT, ha="center")
        self.row += 1.3
