"""Format 2's keys, curves, formulas, orders and cycles."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from odga.cells.expectation import Expectation
from odga.cells.expectations.curves import Curves
from odga.cells.expectations.cycles import Cycle
from odga.cells.expectations.formulas import Formula
from odga.cells.expectations.knots import Knots
from odga.cells.expectations.levels import Levels
from odga.cells.expectations.orders import Order
from odga.cells.expectations.seasons import Season
from odga.cells.quantities import Axis, Gap, Quantity, Ratio
from odga.cells.rows import CellRows
from odga.cells.scale import Misses, Scale, spread_of
from odga.cells.tally import Groups
from odga.surprise import normal_deviates

_KEY_BITS = 44


def from_contexts(contexts: Any, sample: CellRows, n_rows: int) -> Iterator[Expectation]:
    """The period that follows the fitted one is excused by its dates' `Range`, and needs no rule."""
    for context in contexts:
        groups = Groups(context.keys, context.hashes.astype(np.uint64), _KEY_BITS)
        for rule in context.rules:
            match rule.tag:
                case "context number rule":
                    yield _banded(rule, groups, sample, n_rows)
                case "context formula rule":
                    old, grains = rule.formula, tuple(10.0**-style.digits for style in rule.styles)
                    yield Formula(
                        old.result,
                        old.parts,
                        old.signs,
                        old.factor,
                        grains,
                        old.tolerance,
                        old.blurs,
                        Misses.of(np.empty(0)),
                        n_rows,
                    )
                case "context order":
                    yield Order(rule.start, rule.end, True, rule.usual_gap, 0, n_rows, 1 / 2, 0.0)
                case "context cycle rule":
                    counts = np.maximum(rule.counts, np.isnan(rule.surprises))  # Too small a group says nothing.
                    yield Cycle(rule.phase.column, rule.phase.cycle, groups, counts, counts)


def _banded(rule: Any, groups: Groups, sample: CellRows, n_rows: int) -> Expectation:
    old, base, quantity = rule.scale, rule.baseline, _quantity(rule.quantity)
    plain = Scale(old.power, old.unit, old.centre, 1.0, old.grain, old.drops_sign, old.drops_zero)
    scale = replace(plain, spread=spread_of(plain.forward(quantity.read(sample))) or 1.0)
    # Its rows' misses were kept as a stretched Student's t, which Wallace's approximation gives back.
    deviates, freedom = normal_deviates(1 - np.arange(1, n_rows + 1) / (2 * n_rows + 2)), rule.tail.freedom
    misses = Misses.of(rule.tail.stretch * np.sqrt(freedom * np.expm1(deviates**2 / (freedom - 1 / 2))))
    common, centres, spreads = (
        (quantity, scale, groups, misses, True),
        base.centres / scale.spread,
        base.spreads / scale.spread,
    )
    if base.tag == "context levels":
        ends = plain.backward(base.ends)
        return Levels(
            *common,
            base.sizes,
            centres,
            spreads,
            plain.backward(base.lows).clip(*ends),
            plain.backward(base.highs).clip(*ends),
            ends,
        )
    axis = Axis(tuple(filter(None, (base.time.column, base.time.month))), True, base.time.is_calendar)
    seasons = tuple(Season(each.period, each.offsets / scale.spread, each.is_smooth) for each in base.seasons)
    course = base.slopes / scale.spread, base.wanders / scale.spread
    return Curves(
        *common,
        axis,
        Knots(base.times, base.sizes, base.step / 2),
        seasons,
        centres,
        spreads,
        *course,
        np.array([-np.inf, np.inf]),
    )


def _quantity(old: Any) -> Quantity:
    if old.tag == "context value":
        return Quantity((old.column,))
    return (
        Ratio((old.column, old.partner))
        if old.tag == "context ratio"
        else Gap((old.column, old.partner), old.clock_start)
    )
