"""Numbers, dates and categories on one scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.encode.layout import Kind, Layout
from odga.encode.points import MOST_NARROW_CELLS
from odga.encode.rarity import UNREADABLE, implausible_rarities, level_rarities, pooled_rarities, rarity
from odga.encode.spread import in_one_unit, quantiles, standard_deviations
from odga.kernels.columns import Selection, column_counts, sorted_columns
from odga.kernels.matrix import Array, Matrix, Sparse, by_column, dense, sparse_entries, with_values
from odga.stored import stored

# Rarer levels and gaps have too few rows for a pattern among them, and count by their rarity alone.
_PLACED_LEVEL_SHARE = 0.01
_PLACED_GAP_SHARE = 0.04
_MOST_PLACED_LEVELS = 256  # the commonest; each takes a cell in every row
_DAYS_EARLY, _DAYS_LATE = 5 * 365, 10 * 365


@stored("cell scale")
@dataclass(frozen=True)
class CellScale:
    """A cell is `(value - centre) / spread`. Gaps that are common add one indicator each, after the values."""

    placed: Selection
    centres: Array
    spreads: Array  # infinite for a date, which counts only if it is missing or implausible
    is_indicator: Array
    is_whole: Array
    lowest: Array
    highest: Array
    dates: Array  # places, as are `gapped`
    usual_dates: Array  # the 10th and the 90th percentile of each
    gapped: Array
    gap_weights: Array
    missing_surprises: Array
    unreadable_surprises: Array
    rare_levels: Selection
    level_surprises: Array  # one per rare level, then one for any value where the sample had zeros
    implausible_surprises: Array  # of dates
    furthest: float = 1e6  # further out, float32 could not hold the fourth power of a residual
    absurd_value: float = 1e8  # in a column that had only zeros
    absurd_surprise: float = 2 * UNREADABLE

    @classmethod
    def fit(cls, sample: Matrix, layout: Layout | None) -> "CellScale":
        """`layout` is None if every feature is a number."""
        n = sample.shape[0]
        features, counts = column_counts(sample)
        levels, level_counts, level_weights, pooled = _levels(features, counts, layout)
        rare = level_counts < max(2, _PLACED_LEVEL_SHARE * n)
        rare[np.argsort(-level_counts, kind="stable")[_MOST_PLACED_LEVELS:]] = True
        placed = np.setdiff1d(features[counts >= min(2, n - 1)], levels[rare])
        selection = Selection(placed if len(placed) else np.zeros(1, np.int64))
        kinds = np.full(len(selection), Kind.NUMBER) if layout is None else layout.kind[selection.columns]

        values = dense(selection.inside(sample))
        missing = np.count_nonzero(np.isnan(values), axis=0)
        ordered, present = sorted_columns(values)
        ordered = ordered.astype(np.float64, copy=False)
        lowest, centres, highest = (quantiles(ordered, present, share) for share in (0, 0.5, 1))
        with np.errstate(over="ignore"):
            spreads = standard_deviations(ordered, centres)

        at_ends = (ordered == lowest[:, None]).sum(axis=1), (ordered == highest[:, None]).sum(axis=1)
        fewer = np.minimum(*at_ends)
        two_valued = (lowest < highest) & (sum(at_ends) == present) & ((fewer > 1) | (highest == lowest + 1))
        is_indicator = (two_valued & (kinds == Kind.NUMBER)) | (kinds == Kind.LEVEL)
        measured = ~is_indicator & (kinds == Kind.NUMBER)
        if measured.sum() > MOST_NARROW_CELLS:
            spreads[measured] = in_one_unit(spreads[measured])
        with np.errstate(divide="ignore", over="ignore"):
            spreads[two_valued] = (highest - lowest)[two_valued] / rarity(fewer, present)[two_valued]
            spreads[kinds == Kind.LEVEL] = 1 / level_weights[np.isin(levels, selection.columns)]
        centres[kinds == Kind.LEVEL] = 0

        dates = np.flatnonzero(kinds == Kind.DATE)
        spreads[dates] = np.inf
        usual_dates = np.array([quantiles(ordered[dates], present[dates], share) for share in (0.1, 0.9)])
        lowest[dates], highest[dates] = _plausible_dates(*usual_dates)
        implausible = np.zeros(len(selection))
        implausible[dates] = ((lowest[dates] > values[:, dates]) | (highest[dates] < values[:, dates])).sum(axis=0)

        gapped = np.flatnonzero(missing >= max(2, _PLACED_GAP_SHARE * n))
        missing_surprises = rarity(missing, n)
        missing_surprises[gapped] = 0
        return cls(
            placed=selection,
            centres=centres,
            spreads=spreads,
            is_indicator=is_indicator,
            is_whole=~(ordered != np.rint(ordered)).any(axis=1, where=~np.isnan(ordered)),
            lowest=lowest,
            highest=highest,
            dates=dates,
            usual_dates=usual_dates,
            gapped=gapped,
            gap_weights=rarity(np.minimum(missing, n - missing)[gapped], n),
            missing_surprises=missing_surprises,
            unreadable_surprises=np.full(len(selection), UNREADABLE),
            implausible_surprises=implausible_rarities(implausible, n),
            rare_levels=Selection(levels[rare]),
            level_surprises=np.append(np.minimum(level_weights, pooled)[rare], rarity(1, n)),
        )

    @cached_property
    def features(self) -> Array:
        """The unscaled feature behind each cell."""
        return np.append(self.placed.columns, self.placed.columns[self.gapped])

    def transform(self, rows: Matrix) -> tuple[Array, Array | None, Sparse]:
        """The cells, gaps and surprises of `Points`."""
        values = dense(self.placed.inside(rows))
        cells = self._scaled(values)
        surprises = self._unplaced(rows)
        gaps, missing = None, np.zeros((len(cells), len(self.gapped)), bool)
        days = values[:, self.dates]
        implausible = (days < self.lowest[self.dates]) | (days > self.highest[self.dates])
        # One test serves for NaN, infinities and absurd cells, and most chunks have none.
        if implausible.any() or not np.vdot(cells, cells) < self.furthest**2:
            gaps = ~np.isfinite(values)
            gaps[:, self.dates] |= implausible
            cells = np.nan_to_num(cells, copy=False).clip(-self.furthest, self.furthest)
            cells[gaps] = 0
            row, place = np.nonzero(gaps)
            amounts = np.select(
                [np.isnan(values[row, place]), np.isinf(values[row, place])],
                [self.missing_surprises[place], self.unreadable_surprises[place]],
                self.implausible_surprises[place],
            )
            surprises = surprises + sparse_entries(row, self.placed.columns[place], amounts, rows.shape)
            missing = np.isnan(values[:, self.gapped])
        if len(self.gapped):
            cells = np.hstack([cells, (missing * self.gap_weights).astype(np.float32)])
            gaps = None if gaps is None else np.hstack([gaps, np.zeros_like(missing)])
        return cells, gaps if gaps is not None and gaps.any() else None, surprises

    def values(self, cells: Array, place: int) -> Array:
        """Back from the cells of one measurement or indicator to the user's unit, within the range that was seen."""
        spread = self.spreads[place] if np.isfinite(self.spreads[place]) else 0.0
        values = (cells.astype(np.float64) * spread + self.centres[place]).clip(self.lowest[place], self.highest[place])
        return np.asarray(np.rint(values) if self.is_whole[place] else values)

    def _scaled(self, values: Array) -> Array:
        single = values.dtype == np.float32 and self._fits_single_precision
        precision = np.float32 if single else np.float64
        with np.errstate(over="ignore", invalid="ignore"):
            # Centre first: float32 loses small distances beside a large offset.
            cells = by_column(np.subtract, values, self.centres.astype(precision))
            by_column(np.divide, cells, self.spreads.astype(precision), out=cells)
            return np.asarray(cells.astype(np.float32, copy=False))

    @cached_property
    def _fits_single_precision(self) -> bool:
        with np.errstate(over="ignore"):
            exact = np.array_equal(self.centres.astype(np.float32), self.centres)
        return exact and bool(np.all((self.spreads > 1e-30) & (self.spreads < 1e30)))

    def _unplaced(self, rows: Matrix) -> Sparse:
        others = self.placed.outside(rows)
        if not others.nnz:
            return others
        amounts = self.level_surprises[self.rare_levels.places(others.indices)]
        amounts[np.abs(others.data, dtype=np.float64) >= self.absurd_value] = self.absurd_surprise
        return with_values(others, amounts)


def _levels(features: Array, counts: Array, layout: Layout | None) -> tuple[Array, Array, Array, Array]:
    """The features that are levels, how often each is seen, and its rarity: alone, and pooled with its like."""
    if layout is None:
        return features[:0], counts[:0], np.empty(0), np.empty(0)
    levels = np.flatnonzero(layout.kind == Kind.LEVEL)
    all_counts = np.zeros(len(layout.kind))
    all_counts[features] = counts
    counts, columns = all_counts[levels], layout.column[levels]
    return levels, counts, level_rarities(counts, columns), pooled_rarities(counts, columns)


def _plausible_dates(early: Array, late: Array) -> tuple[Array, Array]:
    """Generous towards the future, which is where the next file lies."""
    span = late - early
    return early - np.maximum(1.5 * span, _DAYS_EARLY), late + np.maximum(3 * span, _DAYS_LATE)
