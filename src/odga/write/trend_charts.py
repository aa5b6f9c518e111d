"""Where the marks go in the plot of a failed figure over its history, in SVG units."""

from typing import NamedTuple

import numpy as np

from odga.deliveries.shifts import Trend
from odga.write.charts import Frame

FRAME = Frame(width=460, height=130, left=70, right=380, top=12, bottom=104)
_LINE_HEIGHT = 14


class TrendChart(NamedTuple):
    frame: Frame
    dots: list[tuple[float, float, str, str]]  # x, y, the value and the delivery; the last is the failed one
    band: tuple[float, float]  # the top and the bottom of the range that passes
    ticks: list[tuple[float, str]]


def trend_chart(trend: Trend) -> TrendChart:
    places = [point.place for point in (*trend.points, *trend.bounds)]
    *ys, bottom, top = np.interp(places, [min(places), max(places)], [FRAME.bottom, FRAME.top]).round(1).tolist()
    xs = np.linspace(FRAME.left + _LINE_HEIGHT, FRAME.right, len(ys)).round(1).tolist()
    dots = [(x, y, point.text, point.delivery) for x, y, point in zip(xs, ys, trend.points, strict=True)]
    apart = max(_LINE_HEIGHT - (bottom - top), 0) / 2  # Beside a value that is far out, the band is thin.
    ticks = [(bottom + apart, trend.bounds[0].text), (top - apart, trend.bounds[1].text)]
    return TrendChart(FRAME, dots, (top, bottom), ticks)
