"""What a key's level and a curve have in common: a quantity is held against a centre and a spread."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.expectation import Expectation, Facts, Reading
from odga.cells.quantities import Gap, Quantity
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, Misses, Scale, spread_of
from odga.cells.search import Found, Search
from odga.cells.suspects import Remark
from odga.cells.tally import Groups
from odga.kernels.matrix import Array

_BINS_IN_A_SPREAD = 8


class Band(NamedTuple):
    """For each row, on the scale. The centre is NaN where nothing is known."""

    centre: Array
    spread: Array
    support: Array  # the rows that it rests on
    facts: Facts


@dataclass(frozen=True)
class Banded(Expectation):
    quantity: Quantity
    scale: Scale
    groups: Groups
    misses: Misses
    is_natural: bool  # as in `Search`

    @property
    def columns(self) -> tuple[str, ...]:
        return self.quantity.columns

    @property
    def context(self) -> tuple[str, ...]:
        return self.groups.columns

    @property
    def keys(self) -> tuple[str, ...]:
        return self.groups.columns if self.is_natural else ()

    @abstractmethod
    def band(self, rows: CellRows, scaled: Array) -> Band: ...

    @abstractmethod
    def remark(self, rows: CellRows, row: int, band: Band, value: float) -> Remark: ...

    def missed_by(self, rows: CellRows) -> Array:
        scaled = self.scale.forward(self.quantity.read(rows))
        band = self.band(rows, scaled)
        return np.asarray((scaled - band.centre) / band.spread)

    def read(self, rows: CellRows, column: str) -> Reading:
        values = self.quantity.read(rows)
        scaled = self.scale.forward(values)
        band = self.band(rows, scaled)
        misses = (scaled - band.centre) / band.spread

        def facts() -> Facts:
            figures = {
                "support": band.support,
                "spread": band.spread * self.misses.unit,
                "distance": np.abs(scaled - band.centre),
                "distance in grains": np.abs(scaled - band.centre) / self.scale.rounding(band.centre),
                "centre": np.abs(band.centre),
                "quantity": self.quantity.is_derived + isinstance(self.quantity, Gap),
                "natural": self.is_natural,
            }
            return {**self.misses.facts(misses), **band.facts, **figures}

        def remark(row: int) -> Remark:
            return self.remark(rows, row, band, float(values[row]))

        misfit = self.misses.misfit(misses)
        if self.quantity.is_derived:
            return Reading(misfit, facts, remark, is_direct=isinstance(self.quantity, Gap))
        can_excuse = self.is_natural & (band.support >= FEW_ROWS) & self.accounts_for(band, misfit)
        return Reading(misfit, facts, remark, can_excuse=can_excuse)

    def accounts_for(self, band: Band, misfit: Array) -> Array:
        """A band that is wider than its column may just be unsure."""
        return np.asarray(band.spread * self.misses.unit < 1)

    def worded(self, rows: CellRows, row: int, value: float, ends: Array, basis: str, when: str = "") -> Remark:
        """As in "VendorNum 2417 usually has 62 to 104 (31 rows)"."""
        column, name = rows.column(self.columns[0]), self.quantity.name
        usual = " to ".join(dict.fromkeys(self.quantity.show(end, column) for end in ends))
        group, side = rows.group_name(self.groups.columns, row), "above" if value > ends.mean() else "below"
        words = f"{group} usually has {usual} {basis}" if group else f"rows usually have {usual} {basis}"
        title = f"far {side} the usual{group and f' for its {self.groups.name}'}{when}"
        if not self.quantity.is_derived:
            return Remark(words, title, usual, side)
        return Remark(f"{name} is {self.quantity.show(value, column)}, and {words}", f"puts {name} {title}", "", side)


@dataclass(frozen=True)
class BandPlan:
    quantity: Quantity
    keys: tuple[str, ...]
    scale: Scale
    bin_width: float
    is_natural: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return self.quantity.columns + self.keys

    @classmethod
    def parts(
        cls, search: Search, quantity: Quantity, found: Found
    ) -> tuple[Quantity, tuple[str, ...], Scale, float, bool]:
        """The fields, from pairs of like rows."""
        sample, keys = search.sample, found.context.keys
        values = quantity.read(sample)
        scale = Scale.within(
            values, *found.pairs, may_bend=sample.column(quantity.columns[0]).role != "date" or quantity.is_derived
        )
        first, second = (scale.forward(values[rows]) for rows in found.pairs)
        width = (spread_of(first - second) or 1) / _BINS_IN_A_SPREAD
        return quantity, keys, scale, width, search.is_natural(found.context)

    def entries(self, rows: CellRows) -> pl.DataFrame:
        values = self.quantity.read(rows)
        bins = np.rint(self.scale.forward(values) / self.bin_width)
        return pl.DataFrame(
            {"key": rows.joint_keys(self.keys), "bin": bins, "sign": np.sign(values), "low": values, "high": values}
        )

    def least_spreads(self, centres: Array) -> Array:
        return np.maximum(self.scale.rounding(centres), self.bin_width)

    def scaled(self, tally: pl.DataFrame) -> Array:
        return self.scale.forward((tally["low"] + tally["high"]).to_numpy() / 2)


def shrunk(spreads: Array, rows: Array, usual: Array | float) -> Array:
    """A spread that rests on few rows is drawn toward that of all groups."""
    return np.asarray(np.sqrt((FEW_ROWS * usual**2 + rows * spreads**2) / (FEW_ROWS + rows)))
