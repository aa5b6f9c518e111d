"""Where the marks of the report's two charts go, in SVG units."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from odga.kernels.matrix import Array
from odga.write.summary import RowMap, compress


class Frame(NamedTuple):
    """A chart's size, and the part of it that holds data."""

    width: int = 520
    height: int = 270
    left: int = 44
    right: int = 504
    top: int = 26
    bottom: int = 242


FRAME = Frame()
_LEAST_TICK_GAP = 36
_MAP_MARGIN = 16
_MOST_DOTS, _MOST_DIGITS = 5000, 7
# Where ticks crowd, the earlier one stays.
_SCORE_TICKS = (0, 1, *(10.0**power for power in range(1, 13)), -1, 2, -2)


class Bar(NamedTuple):
    x: float
    width: float
    y: float
    n_rows: int
    low: str
    high: str
    flagged: bool


class ScoreChart(NamedTuple):
    bars: list[Bar]
    threshold: float
    score_ticks: dict[str, float]
    count_ticks: dict[str, float]


class Dot(NamedTuple):
    x: float
    y: float
    rank: int | None  # None for a row that the report does not list


class MapChart(NamedTuple):
    ordinary: list[Dot]
    flagged: list[Dot]  # the strangest last, so that it lies on top


def show_score(score: float) -> str:
    """With three digits, or as many as its whole part has."""
    digits = len(f"{abs(score):.0f}")
    return f"{score:.1e}" if digits > _MOST_DIGITS else f"{score:z,.{max(3 - digits, 0)}f}"


def score_chart(edges: Array, counts: Array, threshold: float) -> ScoreChart:
    """Counts are logarithmic too, or a few outliers would not show beside a million other rows."""
    ends, decades = compress(edges[[0, -1]]), float(np.log10(max(counts.max(), 10)))

    def x(score: float) -> float:
        return round(float(np.interp(compress(score), ends, [FRAME.left, FRAME.right])), 1)

    def y(count: int) -> float:
        return round(float(np.interp(np.log10(count), [-0.1 * decades, decades], [FRAME.bottom, FRAME.top])), 1)

    bars = [
        Bar(x(low), round(x(high) - x(low) - 1, 1), y(n), n, show_score(low), show_score(high), low >= threshold)
        for low, high, n in zip(edges[:-1].tolist(), edges[1:].tolist(), counts.tolist(), strict=True)
        if n
    ]
    ticks: dict[str, float] = {}
    for score in _SCORE_TICKS:
        if edges[0] <= score <= edges[-1] and all(abs(x(score) - at) >= _LEAST_TICK_GAP for at in ticks.values()):
            ticks[_abbreviated(score)] = x(score)
    count_ticks = {_abbreviated(10**power): y(10**power) for power in range(int(decades) + 1)}
    return ScoreChart(bars, x(threshold), ticks, count_ticks)


def map_chart(row_map: RowMap, threshold: float, ranks: Mapping[int, int]) -> MapChart:
    """`ranks` are those of the rows that a click can open."""
    low, high = row_map.places.min(axis=0), row_map.places.max(axis=0)
    size = np.array([FRAME.width, FRAME.height])
    places = size / 2 + (row_map.places - (low + high) / 2) / np.maximum(high - low, 1e-9) * (size - 2 * _MAP_MARGIN)
    chart = MapChart([], [])
    for index in np.argsort(row_map.scores, kind="stable")[-_MOST_DOTS:]:
        x, y = places[index].round(1).tolist()
        dots = chart.flagged if row_map.scores[index] > threshold else chart.ordinary
        dots.append(Dot(x, y, ranks.get(int(row_map.rows[index]))))
    return chart


def _abbreviated(number: float) -> str:
    thousands = (len(f"{abs(number):.0f}") - 1) // 3
    return f"{number / 1000**thousands:g}{' kMBT'[thousands]}".strip().replace("-", "−")
