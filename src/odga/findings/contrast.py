"""Cells held against what similar rows have in their columns, many at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from odga.findings.describer import Describer
from odga.findings.evidence import Basis
from odga.findings.values import NUMBER, OTHER, Values
from odga.kernels.matrix import Array
from odga.wording import rounded_outward

BASES = tuple(Basis)
_SIMILAR, _COMMONEST, _COLUMN, _ESTIMATE, _ALL_KEYS = range(len(BASES))

_NEARLY_ALL = 0.9
_THIN_SHARE, _THIN_BAND = 0.005, (-2, 0, 2)  # of the references; in standard deviations
_USUAL_SHARE = 0.25  # a value that this share of the similar rows has is no clue


class Contrast(NamedTuple):
    """One entry for each cell."""

    usual: Array  # the state that similar rows have. The next three are NaN unless it is NUMBER.
    low: Array
    middle: Array
    high: Array
    basis: Array  # among `BASES`
    differs: Array


@dataclass(frozen=True)
class ReferenceValues:
    """The values of a model's references."""

    describer: Describer
    values: Values

    def contrast(
        self, cells: Values, places: Array, similar: Array, band: Array, is_alone: Array, is_of_other_keys: Array
    ) -> Contrast:
        """For each of `cells`: its column, its row's similar references, and the model's low, middle and high, or NaN.

        A cell `is_alone` if no other cell of its row tells which rows are similar. The references are
        `is_of_other_keys` if the column is judged within a key, and most of them do not have the row's.
        """
        number, is_number = cells.numbers.astype(np.float64), cells.states == NUMBER
        flat = places[:, None] * len(self.values) + similar
        numbers = np.sort(self._numbers.take(flat), axis=1)
        usual, counts = np.full(len(places), NUMBER), np.full(len(places), similar.shape[1])
        commonest, agreeing = counts.copy(), counts * is_number
        if len(mixed := np.flatnonzero(np.isnan(numbers[:, -1]))):
            states = np.sort(self._states.take(flat[mixed]), axis=1)
            usual[mixed], commonest[mixed] = _modes(states)
            counts[mixed] = (states == NUMBER).sum(axis=1)
            agreeing[mixed] = (states == cells.states[mixed, None]).sum(axis=1)
        basis = np.where(commonest >= _NEARLY_ALL * similar.shape[1], _SIMILAR, _COMMONEST)
        is_various = (usual >= 0) & (commonest < _USUAL_SHARE * similar.shape[1])
        usual[is_various] = OTHER
        ends = usual_ends(numbers, counts)

        # Of a column with two numbers, such as 0 and 1, a range says nothing.
        is_flag = self._is_two_valued[places] & (usual == NUMBER)
        if len(flags := np.flatnonzero(is_flag)):
            ends[:, flags] = ends[1, flags]
            held = (numbers[flags] == ends[1, flags, None]).mean(axis=1)
            basis[flags] = np.where(held >= _NEARLY_ALL, _SIMILAR, _COMMONEST)
            agreeing[flags] = np.where(
                is_number[flags], (numbers[flags] == number[flags, None]).sum(axis=1), agreeing[flags]
            )

        # That similar rows have no number is beside the point where the number is one that no row has.
        lowest, highest = self._extremes[:, places]
        is_beyond = is_number & ((number < lowest) | (number > highest))
        wide = np.flatnonzero(np.where(usual == NUMBER, is_alone & ~is_flag, is_beyond))
        ends[:, wide] = self._column_ends[:, places[wide]]
        basis[wide] = np.where(self._counts[places[wide]] >= _NEARLY_ALL * len(self.values), _SIMILAR, _COLUMN)
        usual[wide] = NUMBER

        # A band beyond all ordinary rows comes of a guess that a wrong cell has led astray.
        is_sound = (band[0] < band[2]) & (band[0] <= highest) & (band[2] >= lowest)
        banded = np.flatnonzero((usual == NUMBER) & is_number & ~is_flag & is_sound)
        ends[:, banded], is_held = self._on_the_scale(band[:, banded], places[banded])
        basis[banded] = np.where(is_held, np.where(basis[banded] == _COMMONEST, _COMMONEST, _SIMILAR), _ESTIMATE)

        # Other vendors' payments are not similar to this one. They can only say what the whole column has.
        whole = self._column_ends[:, places]
        apart = np.flatnonzero(is_of_other_keys & is_number & ((number < whole[0]) | (number > whole[2])))
        ends[:, apart], basis[apart], usual[apart] = whole[:, apart], _ALL_KEYS, NUMBER

        ends[:, usual != NUMBER] = np.nan
        low, high = rounded_outward(ends[0], ends[2], lowest, highest)
        shown = np.where(self._is_plain[places], [low, ends[1], high], ends)
        margin = _last_digit(number) / 2
        with np.errstate(over="ignore", invalid="ignore"):
            is_outside = (np.minimum(ends[0], shown[0]) - number > margin) | (
                number - np.maximum(ends[2], shown[2]) > margin
            )
        is_seldom = (agreeing < _USUAL_SHARE * similar.shape[1]) & ((cells.states != usual) | is_flag)
        differs = np.where(is_number & (usual == NUMBER), is_outside & (is_seldom | ~is_flag), is_seldom)
        # Cells that cannot be read, or have rare levels, are not alike for that.
        differs |= (cells.states == OTHER) & (usual != OTHER)
        differs &= ~(is_various & (cells.states >= 0))
        return Contrast(usual, shown[0], shown[1], shown[2], basis, differs)

    def _on_the_scale(self, band: Array, places: Array) -> tuple[Array, Array]:
        """A model's band may reach past the end of a scale, and no row has a 6 out of 5. Does any row lie within it?"""
        band = np.where(self._is_whole[places], np.rint(band), band)
        is_held = np.zeros(len(places), bool)
        for place in np.unique(places).tolist():
            own, seen = np.flatnonzero(places == place), self._ordered[place]
            is_held[own] = np.searchsorted(seen, band[0, own]) < np.searchsorted(seen, band[2, own], "right")
        return band.clip(*self._extremes[:, places]), is_held

    @cached_property
    def _numbers(self) -> Array:
        return self.values.by_column()

    @cached_property
    def _states(self) -> Array:
        return np.ascontiguousarray(self.values.states.T)

    @cached_property
    def _ordered(self) -> Array:
        return np.sort(self._numbers, axis=1)

    @cached_property
    def _counts(self) -> Array:
        return np.asarray((self._states == NUMBER).sum(axis=1))

    @cached_property
    def _column_ends(self) -> Array:
        """A column that is seldom filled has too few numbers here, but its scale was learnt from its filled cells."""
        ends, scale, cells = (
            usual_ends(self._ordered, self._counts),
            self.describer.encoder.space.cells,
            self.describer.measured_cells,
        )
        if scale is not None:
            own = cells[is_thin := self._is_thin & (cells >= 0)]
            with np.errstate(over="ignore", invalid="ignore"):
                band = scale.centres[own] + np.outer(_THIN_BAND, scale.spreads[own])
            ends[:, is_thin] = band.clip(scale.lowest[own], scale.highest[own])
        return ends

    @cached_property
    def _is_thin(self) -> Array:
        return np.asarray(self._counts < _THIN_SHARE * len(self.values))

    @cached_property
    def _extremes(self) -> Array:
        lowest, highest = self._ordered[:, 0], self._ordered[np.arange(len(self._counts)), self._counts - 1]
        return np.array([np.fmin(lowest, self._column_ends[0]), np.fmax(highest, self._column_ends[2])])

    @cached_property
    def _is_two_valued(self) -> Array:
        return np.asarray((self._ordered[:, 1:] > self._ordered[:, :-1]).sum(axis=1) == 1)

    @cached_property
    def _is_whole(self) -> Array:
        return np.asarray((np.rint(self._ordered) == self._ordered).all(axis=1, where=~np.isnan(self._ordered)))

    @cached_property
    def _is_plain(self) -> Array:
        return np.array([column.role == "number" and not column.clock for column in self.describer.compared_columns])


def _modes(ordered: Array) -> tuple[Array, Array]:
    """The commonest entry of each sorted row, and its count."""
    positions = np.arange(ordered.shape[1])
    starts = np.zeros(ordered.shape, np.int16)
    starts[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) * positions[1:]
    runs = positions - np.maximum.accumulate(starts, axis=1)
    rows, last = np.arange(len(ordered)), runs.argmax(axis=1)
    return ordered[rows, last], runs[rows, last] + 1


def usual_ends(ordered: Array, counts: Array) -> Array:
    """The median of each row's first `counts` numbers, between the ends of a range that holds nine in ten."""
    ranks = np.array([counts // 20, counts // 2, counts - 1 - counts // 20])
    return np.asarray(ordered[np.arange(len(ordered)), ranks], np.float64)


def _last_digit(numbers: Array) -> Array:
    """The step of the last digit that is shown. A smaller difference could not be seen in a reason."""
    with np.errstate(all="ignore"):
        step = 10 ** (np.floor(np.log10(np.abs(numbers))) - 5)
        return np.asarray(np.where(np.abs(numbers) < 1e15, np.minimum(step, 1), step))
