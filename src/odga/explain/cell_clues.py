"""Clues from numbers, dates and categories."""

import math
from dataclasses import dataclass

import numpy as np

from odga.encode.cell_scale import CellScale
from odga.encode.columns import MISSING_LEVEL, Column
from odga.explain.clues import Clue
from odga.explain.describer import CellTexts, Describer, shortened
from odga.kernels.matrix import Array

_USUAL_SHARE = 0.25  # a value that this share of the similar rows has is no clue


@dataclass(frozen=True)
class Witness:
    """One row, and what it is held against."""

    features: dict[int, float]  # the non-zero unscaled ones
    texts: CellTexts
    row: int
    cells: Array
    similar: Array  # the cells of similar rows
    ordinary: Array  # the cells of all rows that the model keeps
    band: Array | None


def cell_clue(describer: Describer, scale: CellScale, witness: Witness, feature: int, share: float) -> Clue:
    """For the column that begins at `feature`."""
    places = np.flatnonzero(describer.cell_columns == feature)
    if describer.column(feature).role == "category":
        return _category_clue(describer, scale, witness, feature, places, share)
    column, name = describer.column(feature), describer.name(feature)
    value = witness.features.get(feature, 0.0)
    low, expected, high = _usual_values(scale, witness, places)
    if len(places) and _is_only_present(scale, witness, places[0], value, low, high):
        low = expected = high = math.nan
    elif len(places) and scale.is_whole[places[0]] and column.role == "number" and not low <= value <= high:
        low, high = _within_ordinary(scale, witness, places[0], low, expected, high)
    ends = [_show_estimate(column, end, high - low) for end in (low, high)]
    similar = ends[0] if ends[0] == ends[1] else f"{ends[0]} to {ends[1]}"
    shown, pattern, telling = _judged(column, value, low, high, witness)
    telling = telling and shown not in ends  # Rounding may have hidden the difference.
    if len(places) and scale.is_indicator[places[0]] and math.isfinite(expected):
        similar = column.show(expected)
        if math.isfinite(value):
            pattern, telling = f"is {shown}, unlike similar rows", _is_unusual(witness, places[:1])
    if math.isnan(value):
        telling = not len(places) or np.isnan(witness.similar[:, places[0]]).mean() < _USUAL_SHARE
    usual = "have none" if math.isnan(expected) else f"have {similar}"
    return Clue(
        column=describer.key(feature),
        value=shown,
        expected=_show_estimate(column, expected, high - low),
        similar=similar,
        share=share,
        pattern=f"{name} {pattern}",
        clause=f"{name} is {shown}; similar rows {usual}",
        telling=bool(telling),
        numbers=(value, expected),
        ends=(low, high) if column.role == "number" else None,
    )


def _show_estimate(column: Column, estimate: float, width: float) -> str:
    """With no more digits than its range deserves, though the small end of a wide range keeps two."""
    if column.role != "number" or not 0 < width < math.inf or not estimate:
        return column.show(estimate)
    digits = 2 - math.floor(math.log10(width))
    own = 1 - math.floor(math.log10(abs(estimate)))
    return column.show(round(estimate, own if digits < own <= digits + 2 else digits))


def _is_only_present(scale: CellScale, witness: Witness, place: int, value: float, low: float, high: float) -> bool:
    """Whether the value is a usual one, and what is odd is that the row has one at all."""
    if place in scale.dates:
        low, high = scale.lowest[place], scale.highest[place]
    return bool(low <= value <= high and np.isnan(witness.similar[:, place]).mean() >= 1 - _USUAL_SHARE)


def _within_ordinary(
    scale: CellScale, witness: Witness, place: int, low: float, expected: float, high: float
) -> tuple[float, float]:
    """A band may reach past the end of a scale, and no row has a 6 out of 5."""
    cells = witness.ordinary[:, place]
    seen = scale.values(cells[~np.isnan(cells)], place)
    if len(seen) and seen.min() <= expected <= seen.max():
        return max(low, float(seen.min())), min(high, float(seen.max()))
    return low, high


def _usual_values(scale: CellScale, witness: Witness, places: Array) -> tuple[float, float, float]:
    """Low, expected and high. A column without a place held zeros in the fitted rows."""
    if not len(places):
        return 0.0, 0.0, 0.0
    place = places[0]
    if place in scale.dates:
        early, late = scale.usual_dates[:, np.flatnonzero(scale.dates == place)[0]].tolist()
        return early, float(scale.centres[place]), late
    if witness.band is not None and not scale.is_indicator[place] and witness.band[0, place] < witness.band[2, place]:
        cells = witness.band[:, place]
    else:
        cells = np.sort(witness.similar[:, place])
        cells = cells[~np.isnan(cells)]
        if len(cells) <= len(witness.similar) / 4:
            return math.nan, math.nan, math.nan
        cells = cells[[len(cells) // 20, len(cells) // 2, -1 - len(cells) // 20]]
    low, expected, high = scale.values(cells, place).tolist()
    return low, expected, high


def _judged(column: Column, value: float, low: float, high: float, witness: Witness) -> tuple[str, str, bool]:
    """How to show the value, what is wrong with it, and whether anything is."""
    if math.isnan(value):
        return MISSING_LEVEL, "is missing", True
    if math.isinf(value):
        text = witness.texts.short(column, witness.row)
        return f'"{text}"' if text else str(value), f"is not a valid {column.role}", True
    above, below = ("long after", "long before") if column.role == "date" else ("far above", "far below")
    if low <= value <= high or math.isnan(low):
        return column.show(value), "does not fit the rest of the row", math.isnan(low)
    return column.show(value), f"{above if value > high else below} similar rows", True


def _category_clue(
    describer: Describer, scale: CellScale, witness: Witness, feature: int, places: Array, share: float
) -> Clue:
    column, name = describer.column(feature), describer.name(feature)
    is_missing = feature + len(column.labels) - 1 in witness.features
    value = MISSING_LEVEL if is_missing else witness.texts.short(column, witness.row)
    shares = (witness.similar[:, places] != 0).mean(axis=0)
    expected, usual = "other values", "have other values"
    if len(places) and shares.max() > 0:
        level = describer.encoder.space.unscaled_features(scale.features[places[shares.argmax()]])
        expected = shortened(describer.label(int(level)))
        usual = (
            f"{'have' if shares.max() > 0.9 else 'most often have'} {'none' if expected == MISSING_LEVEL else expected}"
        )
    is_rare = not witness.cells[places].any()
    return Clue(
        column=name,
        value=value,
        expected=expected,
        similar=expected,
        share=share,
        pattern=f"{name} has a rare value" if is_rare and not is_missing else f"{name} is {value}, unlike similar rows",
        clause=f"{name} is {value}{', which is rare' if is_rare else ''}; similar rows {usual}",
        telling=is_rare or (_is_unusual(witness, places) and not witness.cells[places[shares.argmax()]]),
    )


def _is_unusual(witness: Witness, places: Array) -> bool:
    agree = np.isclose(witness.similar[:, places], witness.cells[places], atol=1e-3).all(axis=1)
    return bool(agree.mean() < _USUAL_SHARE)
