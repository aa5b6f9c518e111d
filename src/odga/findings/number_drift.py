"""Shifts among a column's numbers or dates."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from odga.encode.columns import Column
from odga.findings.profile import SHARES
from odga.findings.shifts import Shift, ShiftKind
from odga.findings.two_samples import BROKEN_SHARE, LARGE_CHANGE, NOTABLE_SHARE, TwoSamples
from odga.kernels.matrix import Array

_LARGE_MOVE = 0.25  # between two distribution functions: a normal column that moves by 0.64 deviations
_MOSTLY = 0.5  # with this share outside the range that held 98%, a column is broken
_DAYS_OF_LEEWAY = 10 * 365
_SPANS_OF_LEEWAY = 3


class NumberColumn(NamedTuple):
    samples: TwoSamples
    place: int
    key: str | int
    column: Column
    moves_on: bool  # as time does: the next file lies later, and may well hold a single day

    def shifts(self, numbers: Array) -> Iterator[Shift]:
        """The most telling first. `numbers` are the new rows', and NaN in every other cell."""
        counts = [profile.zeros[self.place] + profile.nonzeros[self.place] for profile in self.samples]
        if all(counts) and not self.moves_on:
            yield from self._constant(*counts)
            yield from self._zeros(*counts)
        if all(profile.nonzeros[self.place] for profile in self.samples):
            yield from self._moved(numbers[numbers != 0] if self.samples.now.zeros[self.place] else numbers)

    def _constant(self, n_now: int, n_then: int) -> Iterator[Shift]:
        (now, then), place = self.samples, self.place
        value, ends = now.quantiles[0, place], then.quantiles[:, place]
        if now.zeros[place] == n_now:
            value, held = 0.0, then.zeros[place]
        elif value == now.quantiles[-1, place] and not now.zeros[place]:
            # The quantiles on either side of the value bound the share that it had.
            shares = np.array(SHARES)
            held = (shares[ends > value].min(initial=1) - shares[ends < value].max(initial=0)) * then.nonzeros[place]
        else:
            return
        gain = 1 - held / n_then
        if gain >= NOTABLE_SHARE and self.samples.parts_differ(n_now, n_now, held, n_then):
            yield Shift(self.key, ShiftKind.CONSTANT, bool(gain >= BROKEN_SHARE), values=(self.column.show(value),))

    def _zeros(self, n_now: int, n_then: int) -> Iterator[Shift]:
        now, then = (profile.zeros[self.place] for profile in self.samples)
        gain = now / n_now - then / n_then
        if abs(gain) >= LARGE_CHANGE and self.samples.parts_differ(now, n_now, then, n_then):
            is_broken = gain >= BROKEN_SHARE and then < NOTABLE_SHARE * n_then
            yield Shift(self.key, ShiftKind.ZEROS, bool(is_broken), *self.samples.shares(now, then))

    def _moved(self, nonzeros: Array) -> Iterator[Shift]:
        """By Kolmogorov and Smirnov's test, at the fitted quantiles."""
        n_now, n_then = (profile.nonzeros[self.place] for profile in self.samples)
        ordered, ends = np.sort(nonzeros)[:n_now], self.samples.then.quantiles[:, self.place]
        # The same values may come as float32 in one file and as text in the next.
        slack = np.minimum(1e-6 * np.abs(ends), (ends[-1] / 1000 - ends[0] / 1000) or math.inf)
        below = np.searchsorted(ordered, ends - slack) / n_now
        up_to = np.searchsorted(ordered, ends + slack, "right") / n_now
        by_chance = math.sqrt(math.log(2 / self.samples.least_chance) / 2 * (1 / n_now + 1 / n_then))
        if max((below - SHARES).max(), (SHARES - up_to).max()) < max(_LARGE_MOVE, by_chance):
            return
        first, last = ends[[1, -2]].tolist()
        leeway = _SPANS_OF_LEEWAY * (last - first) + (_DAYS_OF_LEEWAY if self.column.role == "date" else abs(last) / 2)
        if self.moves_on and first - leeway <= ordered[n_now // 2] <= last + leeway:
            return
        quartiles = [profile.quantile(share)[self.place] for profile in self.samples for share in (0.25, 0.75)]
        yield Shift(
            self.key,
            ShiftKind.MOVED,
            is_broken=bool(below[1] + 1 - up_to[-2] >= _MOSTLY),
            values=tuple(map(self.column.show, quartiles)),
            has_zeros=any(profile.zeros[self.place] for profile in self.samples),
        )
