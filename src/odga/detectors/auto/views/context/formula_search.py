"""Finding the exact sums and products of a table: all candidates on a few rows, and the survivors on many."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from odga.detectors.auto.views.context.formula import Formula, FormulaRule
from odga.detectors.auto.views.context.notation import Notation
from odga.detectors.auto.views.context.quantities import Numbers
from odga.detectors.auto.views.context.rule import GroupedRows
from odga.detectors.auto.views.context.scale import digits_of
from odga.kernels.matrix import Array

_MOST_COLUMNS = {2: 24, 3: 12}  # among which so many parts are looked for
_LONGEST_SUM = 31
_PROBE_ROWS, _TRIAL_ROWS, _FEWEST_ROWS = 32, 2000, 15
_MOST_TRIALS, _MOST_FORMULAS = 40, 8
_MOST_BROKEN = 0.04


def find_formulas(sample: GroupedRows, names: Sequence[str], rng: np.random.Generator) -> list[FormulaRule]:
    if len(names) < 3:
        return []
    chosen = rng.permutation(len(sample.groups))[:_TRIAL_ROWS]
    values = {name: sample.numbers(name)[chosen] for name in names}
    grains = np.array([10.0 ** -digits_of(column) for column in values.values()])
    probe = np.array([column[:_PROBE_ROWS] for column in values.values()])
    candidates = sorted(_candidates(probe, grains, names), key=lambda found: -found[0])
    formulas: list[Formula] = []
    for _, candidate in candidates[:_MOST_TRIALS]:
        is_new = all(len(set(candidate.columns) & set(known.columns)) < 3 for known in formulas)
        if is_new and (formula := _confirmed(candidate, values.__getitem__, grains[names.index(candidate.result)])):
            formulas.append(formula)
    return [_rule(formula, sample) for formula in formulas[:_MOST_FORMULAS]]


def _candidates(probe: Array, grains: Array, names: Sequence[str]) -> Iterator[tuple[float, Formula]]:
    """Those that most probed rows keep to, each with its merit. Of equals, the plainest form is first."""
    for places, signs, is_product in _shapes(len(names)):
        results, parts = probe[places[:, 0]], probe[places[:, 1:]]
        with np.errstate(all="ignore"):
            implied = np.prod(parts ** signs[:, None], axis=1) if is_product else (parts * signs[:, None]).sum(axis=1)
            factors = _factors(results, implied) if is_product else np.ones(len(places))
            misses = np.abs(results - factors[:, None] * implied)
            slack = (1 if is_product else len(signs) / 2) * grains[places[:, 0], None] + 1e-9 * np.abs(results)
            # Small whole numbers agree within their rounding by chance, so there only exact agreement counts.
            holds = (misses <= np.minimum(slack, 0.02 * np.abs(results))).sum(axis=1)
            telling = (holds - (results == 0).sum(axis=1) >= 5) & (holds >= 0.7 * np.isfinite(misses).sum(axis=1))
        for found in np.flatnonzero(telling)[:_MOST_TRIALS]:
            result, *others = (names[place] for place in places[found])
            factor = float(factors[found]) if is_product else None
            exactness = np.mean(misses[found] <= slack[found] / 2)
            yield float(exactness) - 0.1 * len(signs), Formula(result, tuple(others), tuple(signs.tolist()), factor)


def _shapes(n_columns: int) -> Iterator[tuple[Array, Array, bool]]:
    """The places of a result and its parts, in a row for each candidate; the parts' signs; whether they multiply."""
    for n_parts, most in _MOST_COLUMNS.items():
        sets = np.array(list(combinations(range(min(n_columns, most)), n_parts + 1)), np.int64).reshape(-1, n_parts + 1)
        places = np.concatenate([np.c_[sets[:, own], np.delete(sets, own, 1)] for own in range(n_parts, -1, -1)])
        yield places, np.ones(n_parts, np.int64), False
        yield places, np.ones(n_parts, np.int64), True
        if n_parts == 2:
            yield np.concatenate([places, places[:, [0, 2, 1]]]), np.array([1, -1]), True
        else:
            last = places[: len(sets)]  # a + b = c + d needs to be tried for only one result
            orders = ([0, 1, 2, 3], [0, 1, 3, 2], [0, 2, 3, 1])
            yield np.concatenate([last[:, order] for order in orders]), np.array([1, 1, -1]), False
    for n_parts in range(2, min(n_columns, _LONGEST_SUM + 1)):
        if n_columns > _MOST_COLUMNS.get(n_parts, 0):  # A total stands just before or after its parts.
            runs = np.arange(n_columns - n_parts)[:, None] + np.arange(n_parts + 1)
            yield np.concatenate([np.roll(runs, 1, axis=1), runs]), np.ones(n_parts, np.int64), False


def _factors(results: Array, products: Array) -> Array:
    """The middle quotient as a round number, such as 1, 100 or 1.19."""
    quotients = np.sort(np.where(results * products > 0, results / products, np.nan), axis=1)
    middle = quotients[np.arange(len(quotients)), np.isfinite(quotients).sum(axis=1) // 2 % quotients.shape[1]]
    unit = 10.0 ** (np.floor(np.log10(middle)) - 2)
    return np.asarray(np.round(middle / unit) * unit)


def _confirmed(formula: Formula, numbers: Numbers, grain: float) -> Formula | None:
    """With the least tolerance that it needs, if nearly all rows keep to it and each column matters."""
    if formula.factor is not None:
        formula = replace(formula, factor=float(f"{formula.factor:.3g}"))
    misses = formula.misses(numbers)
    misses = misses[~np.isnan(misses)]
    if len(misses) < _FEWEST_ROWS:
        return None
    tolerances = np.array([0, 0.5, 1, len(formula.parts) / 2]) * grain * 1.001
    broken = (misses[:, None] > tolerances).sum(axis=0)
    enough = int(np.argmax(broken <= broken[-1] + 0.002 * len(misses)))
    formula = replace(formula, tolerance=float(tolerances[max(enough, int(formula.factor is not None))]))
    if broken[enough] > max(_MOST_BROKEN * len(misses), min(3, 0.1 * len(misses))):
        return None
    for column in formula.columns:
        moved = {name: np.roll(numbers(name), int(name == column)) for name in formula.columns}
        mixed = formula.misses(moved.__getitem__)
        if np.sum(mixed > 0) <= (broken[enough] / len(misses) + 0.15) * np.sum(~np.isnan(mixed)):
            return None
    return formula


def _rule(formula: Formula, sample: GroupedRows) -> FormulaRule:
    holds = formula.misses(sample.numbers) == 0
    low, high = np.quantile([sample.numbers(name)[holds] for name in formula.columns], [0, 1], axis=1)
    margin = (high - low) / 2
    ranges = np.c_[np.where(low >= 0, np.maximum(low - margin, low / 2), low - margin), high + margin]
    return FormulaRule(formula, tuple(Notation.fit(sample.cells, name) for name in formula.columns), ranges)
