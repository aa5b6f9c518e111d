"""What a point's neighbours in time expect of it."""

from typing import NamedTuple

import numpy as np

from odga.kernels.matrix import Array

FEWEST_POINTS = 5
NEIGHBOURS = 6


class Lines(NamedTuple):
    centres: Array
    scatters: Array  # of the neighbours about their line. It is wide at a step or a bend, which is thus no surprise.
    leverages: Array  # by what factor a line is less sure because the neighbours lie to one side


def local_lines(series: Array, times: Array, values: Array) -> Lines:
    """A robust line through each point's neighbours, without the point.

    The points are in order of series and time, and each series has at least `FEWEST_POINTS`.
    """
    sizes = np.bincount(series)
    starts, lengths = (np.cumsum(sizes) - sizes)[series], sizes[series]
    places, found = np.arange(len(series)) - starts, np.empty((len(Lines._fields), len(series)))
    for width, chosen in ((NEIGHBOURS, lengths > NEIGHBOURS), (FEWEST_POINTS - 1, lengths <= NEIGHBOURS)):
        window = np.clip(places[chosen] - width // 2, 0, lengths[chosen] - width - 1)[:, None] + np.arange(width)
        neighbours = starts[chosen, None] + window + (window >= places[chosen, None])
        found[:, chosen] = _lines(times[neighbours] - times[chosen, None], values[neighbours])
    return Lines(*found)


def _lines(times: Array, values: Array) -> Lines:
    """The Theil–Sen line, for rows of ascending times, at the time 0."""
    half = times.shape[1] // 2
    spans = times[:, half:] - times[:, :half]
    early, late = np.triu_indices(times.shape[1], 1)
    slopes = _medians((values[:, late] - values[:, early]) / (times[:, late] - times[:, early]))
    levels = values - slopes[:, None] * times
    centres = _medians(levels)
    scatters = np.sort(np.abs(levels - centres[:, None]), axis=1)[:, -2]  # One neighbour may be wrong.
    return Lines(centres, scatters, np.sqrt(1 + 3 * (times.mean(axis=1) / spans.mean(axis=1)) ** 2))


def _medians(rows: Array) -> Array:
    """Several times faster than `np.median` for short rows."""
    ordered, width = np.sort(rows, axis=1), rows.shape[1]
    return np.asarray((ordered[:, (width - 1) // 2] + ordered[:, width // 2]) / 2)
