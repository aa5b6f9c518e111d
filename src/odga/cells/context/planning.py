"""Which figures to gather from all rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from odga.cells.context.candidates import Candidates
from odga.cells.context.cycles import CyclePlan, Phase
from odga.cells.context.dates import period_of
from odga.cells.context.formula import Formula
from odga.cells.context.local_lines import FEWEST_POINTS
from odga.cells.context.number_plans import CurvePlan, LevelPlan
from odga.cells.context.pairs import Grouping, Pairs
from odga.cells.context.quantities import DAY, Gap, Quantity, Ratio, Value
from odga.cells.context.rule import GroupedRows
from odga.cells.context.scale import Scale, spread_of
from odga.cells.context.search import Context, Search, Target
from odga.cells.context.tally import N_BINS, Plan
from odga.kernels.matrix import Array

_JUDGED_CELLS = 2**24  # Rows times rules, which bounds the time. Yet any table may have the fewest below.
_FEWEST_RULES, _MOST_RULES, _MOST_IN_RATIOS = 10, 32, 6
_MOST_KNOTS = 2**19  # of all curves together
_MOST_ENTRIES = 2**19  # of a tally. More rows than this get wider bins, the more keys they have.
_STEPS = (1 / DAY, 1 / 1440, 1 / 144, 1 / 24, 1 / 4, 1, 7, 28, 364)
_MOST_PHASES = 59  # of a column that holds the minute, hour, day or month of the time itself
_TIGHT_RATIO = 0.6  # of its columns' scatter within a key


def plan(candidates: Candidates, formulas: Sequence[Formula], n_rows: int, rng: np.random.Generator) -> list[Plan]:
    sample, n_sampled = candidates.sample, len(candidates.sample.groups)
    whole = Grouping((), np.ones(n_sampled, np.uint64), rng.permutation(n_sampled), n_sampled / n_rows)
    ratios = candidates.ratios(formulas) if candidates.keys else []
    gaps, phases = candidates.gaps(), candidates.phases()
    targets: list[Target] = [*map(Value, candidates.measurements), *ratios, *gaps, *phases]
    best = Search.of(candidates, targets, whole).best() if targets and (candidates.keys or candidates.times) else {}
    useful = [target for target, context in best.items() if _adds_to_its_columns(target, context.pairs, sample)]
    ranked = list(_without_spare_ratios(useful))
    chosen = {target: best[target] for target in ranked[: np.clip(_JUDGED_CELLS // n_rows, _FEWEST_RULES, _MOST_RULES)]}
    most_knots = _MOST_KNOTS // max(2, sum(context.time is not None for context in chosen.values()))
    plans: list[Plan | None] = [CyclePlan((), phase) for phase in phases]
    anywhere = Context(whole, None, whole.pairs(), np.empty(0))
    for target, context in (dict.fromkeys(gaps, anywhere) | chosen).items():
        if isinstance(target, Phase):
            plans.append(CyclePlan(context.grouping.keys, target))
        elif level := _level_plan(target, context, sample, n_rows):
            plans.append(_curve_plan(level, context, sample, n_rows, most_knots))
    return [each for each in plans if each]


def _without_spare_ratios(ranked: list[Target]) -> Iterator[Target]:
    """A ratio is kept only for a column that no better ratio checks."""
    checked: set[str] = set()
    for target in ranked:
        if isinstance(target, Ratio):
            if checked.issuperset(target.columns) or len(checked) >= _MOST_IN_RATIOS:
                continue
            checked.update(target.columns)
        yield target


def _adds_to_its_columns(target: Target, pairs: Pairs, sample: GroupedRows) -> bool:
    if not isinstance(target, Ratio):
        return True
    ratios = np.log(target.read(sample.numbers))
    above = np.log(np.where(np.isnan(ratios), np.nan, sample.numbers(target.column)))
    own, *parts = (_scatter(pairs, values) for values in (ratios, above, above - ratios))
    return own < _TIGHT_RATIO * min(parts)


def _scatter(pairs: Pairs, values: Array) -> float:
    gaps = pairs.gaps(values)
    return 0.0 if np.isnan(gaps).all() else float(np.nanquantile(gaps, 0.7)) / 1.47


def _level_plan(quantity: Quantity, context: Context, sample: GroupedRows, n_rows: int) -> LevelPlan | None:
    values, pairs = quantity.read(sample.numbers), context.pairs
    if np.isnan(pairs.gaps(values)).all():
        return None
    if isinstance(quantity, Ratio):
        scale = Scale(0.0, float(np.nanmedian(values)) * 1e-6, 0.0)
    else:
        scale = Scale.fit(values, values[pairs.first], values[pairs.second], 0.5 if isinstance(quantity, Gap) else 0.0)
    scaled = scale.forward(values)
    # However alike a group's rows are, a change that is tiny beside the table's spread is no outlier.
    least_spread = (0.002 if context.time else 0.01) * spread_of(scaled)
    if isinstance(quantity, Gap):  # Nor is a minute and a few hundredths more than a gap that never varies.
        usual, minute = abs(np.nanmedian(values)), 1 / 1440 if quantity.clock_start is None else 60
        least_spread = max(least_spread, float(np.ptp(scale.forward(np.r_[usual + minute, 1.03 * usual + 2 * minute]))))
    is_code = _is_code(values, context, scale.grain)
    is_part_of_time = is_code and context.time and scale.grain == 1 and np.nanmax(np.abs(values)) <= _MOST_PHASES
    if is_part_of_time or not least_spread > 0:
        return None
    n_bins = np.inf if n_rows <= _MOST_ENTRIES else _MOST_ENTRIES / context.grouping.n_groups
    bin_width = max(_scatter(pairs, scaled), least_spread) / float(np.clip(n_bins / 6, 4, 2048))
    return LevelPlan(context.grouping.keys, quantity, scale, least_spread, bin_width, is_code)


def _is_code(values: Array, context: Context, grain: float) -> bool:
    """A list price repeats exactly. Postcodes are whole numbers that are long, or differ only in their last digits."""
    gaps, size = context.pairs.gaps(values), abs(np.nanmedian(values))
    is_numbered = grain == 1 and not context.time and (size > 1e7 or _scatter(context.pairs, values) < 0.02 * size)
    return bool(is_numbered or np.sum(gaps == 0) > np.sum(gaps > 0))


def _curve_plan(level: LevelPlan, context: Context, sample: GroupedRows, n_rows: int, most_knots: int) -> Plan | None:
    """Only a level, where there is no time or too many series for curves."""
    if context.time is None:
        return level
    times = context.time.read(sample.numbers)
    low, high = period_of(times)
    length = float(np.ptp(times[(times >= low) & (times <= high)]))
    # Each row is a knot of its own where they are few enough.
    finest = 0 if n_rows <= most_knots else length * context.grouping.n_groups / most_knots
    finest = max(finest, (high - low) / (N_BINS - 2))
    step = next((step for step in _STEPS if step >= finest), finest)
    if length < (FEWEST_POINTS - 1) * step:
        return level if level.keys else None
    return CurvePlan(level, context.time, step, (low, high), 2 * most_knots)
