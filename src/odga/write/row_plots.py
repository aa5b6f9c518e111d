"""The small plots of a row's detail: a value among its group, on its curve, or in its cycle. In SVG units."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from odga.cells.plots import ContextPlot, CurvePlot, CyclePlot, GroupPlot
from odga.findings.clues import Strip
from odga.write.html import shorten

_WIDTH, _LINE, _CHARACTER_WIDTH = 360, 20, 7  # All other lengths are in lines of text.
_LEFT, _RIGHT, _TOP, _BOTTOM = _LINE // 2, _WIDTH - _LINE // 2, _LINE, 5 * _LINE
_MOST_TITLE_CHARACTERS = 150


class Label(NamedTuple):
    x: int  # of its middle
    y: int
    text: str
    style: str


class Drawing(NamedTuple):
    title: str
    view_box: str
    paths: dict[str, str]  # by the class that styles each
    labels: list[Label]


def drawing(plot: ContextPlot) -> Drawing:
    if isinstance(plot, GroupPlot):
        return _box(plot)
    paths, labels = _curve(plot) if isinstance(plot, CurvePlot) else _bars(plot)
    return _drawing(plot.title, "", paths, labels)


def strip_drawing(strip: Strip, peers: str) -> Drawing:
    x = _axis([0, 1], _LEFT, _RIGHT)
    value, *others = map(x, (strip.value, *strip.others))
    paths = {
        "whisker": f"M{_LEFT} 40H{_RIGHT}" + (f"M{x(strip.zero)} 24v32" if 0 < strip.zero < 1 else ""),
        "band": "".join(f"M{at - 1} 32h2v16h-2Z" for at in sorted(set(others))),
    }
    own, *ends = strip.labels
    span = (others[0] + others[-1]) // 2, "others: " + " to ".join(dict.fromkeys(ends))
    return _on_a_line(f"{strip.column} among {peers}", ", on a compressed scale", paths, (value, own), span)


def place_between(at: float, start: float, end: float) -> float:
    """From 0 at `start` to 1 at `end`."""
    half = end / 2 - start / 2  # Halves, because the difference of two huge numbers may overflow.
    return (at / 2 - start / 2) / half if 0 < half < math.inf and math.isfinite(at) else 0.5


def _box(plot: GroupPlot) -> Drawing:
    numbers = [math.log(number) if plot.is_logarithmic else number for number in (plot.value, *plot.marks)]
    value, least, low, median, high, most = map(_axis(numbers, _LEFT, _RIGHT), numbers)
    own, *ends = plot.labels
    paths = {
        "whisker": f"M{least} 34v12m0-6H{most}m0-6v12",
        "band": f"M{low - 1} 28H{high + 1}V52H{low - 1}Z",
        "median": f"M{median} 28V52",
    }
    span = (low + high) // 2, "usually " + " to ".join(dict.fromkeys(ends))
    return _on_a_line(plot.title, ", on a logarithmic scale" * plot.is_logarithmic, paths, (value, own), span)


def _on_a_line(title: str, scale: str, paths: dict[str, str], own: tuple[int, str], span: tuple[int, str]) -> Drawing:
    """`own` and `span` are each a place and its label."""
    labels = [_label(own[0], _LINE, own[1], "own"), _label(span[0], 7 * _LINE // 2, span[1])]
    return _drawing(title, scale, paths | {"own": f"M{own[0]} 40h0"}, labels)


def _drawing(title: str, scale: str, paths: dict[str, str], labels: list[Label]) -> Drawing:
    height = max(label.y for label in labels) + _LINE // 2
    return Drawing(shorten(title, _MOST_TITLE_CHARACTERS) + scale, f"0 0 {_WIDTH} {height}", paths, labels)


def _curve(plot: CurvePlot) -> tuple[dict[str, str], list[Label]]:
    x, y = _axis(plot.times, _LEFT, _RIGHT), _axis([plot.value, *plot.lows, *plot.highs], _BOTTOM - _LINE // 2, _TOP)
    outline = [*zip(plot.times, plot.highs, strict=True), *zip(plot.times[::-1], plot.lows[::-1], strict=True)]
    own_x, own_y = x(plot.time), y(plot.value)
    value_text, first, last = plot.labels
    paths = {
        "band": "M" + " ".join(f"{x(time)} {y(level)}" for time, level in outline) + "Z",
        "whisker": f"M{_LEFT} {_BOTTOM}H{_RIGHT}M{own_x} {_BOTTOM}v4",
        "own": f"M{own_x} {own_y}h0",
    }
    ends = [_label(0, _BOTTOM + _LINE, first), _label(_WIDTH, _BOTTOM + _LINE, last)]
    return paths, [_label(own_x, own_y - _LINE // 2, value_text, "own"), *ends]


def _bars(plot: CyclePlot) -> tuple[dict[str, str], list[Label]]:
    step, y = (_RIGHT - _LEFT) // len(plot.counts), _axis([0, 1, *plot.counts], _BOTTOM, _TOP)
    middles = [_LEFT + step * place + step // 2 for place in range(len(plot.counts))]
    half = step // 2 - 1
    bars = zip(middles, plot.counts, strict=True)
    own_x, own_y = middles[plot.place], y(plot.counts[plot.place]) - _LINE // 2
    paths = {
        "band": "".join(
            f"M{middle - half} {_BOTTOM}V{y(count)}h{2 * half}V{_BOTTOM}Z" for middle, count in bars if count
        ),
        "whisker": f"M{_LEFT} {_BOTTOM}H{_RIGHT}",
        "own": f"M{own_x} {own_y}h0",
    }
    ticks = [_label(middle, _BOTTOM + _LINE, text) for middle, text in zip(middles, plot.labels, strict=True) if text]
    return paths, [_label(own_x, own_y - _LINE // 2, "this row", "own"), *ticks]


def _axis(numbers: Sequence[float], start: int, end: int) -> Callable[[float], int]:
    least, most = min(numbers), max(numbers)
    return lambda number: round(start + (end - start) * place_between(number, least, most))


def _label(x: int, y: int, text: str, style: str = "") -> Label:
    """Moved sideways as far as it takes to stay within the plot."""
    text = shorten(text, (_RIGHT - _LEFT) // _CHARACTER_WIDTH)
    half = _CHARACTER_WIDTH * len(text) // 2 + _LEFT
    return Label(min(max(x, half), _WIDTH - half), max(y, 12), text, style)
