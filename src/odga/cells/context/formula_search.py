"""Finding the exact sums and products of a table: all candidates on a few rows, and the survivors on many."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from odga.cells.context.formula import Formula, FormulaRule
from odga.cells.context.number_style import NumberStyle
from odga.cells.context.quantities import Numbers
from odga.cells.context.rule import GroupedRows
from odga.cells.context.scale import digits_of
from odga.kernels.matrix import Array

_MOST_COLUMNS = {2: 24, 3: 12}  # among which so many parts are looked for
_LONGEST_SUM = 31
_PROBE_ROWS, _TRIAL_ROWS, _FEWEST_ROWS = 32, 2000, 15
_MOST_TRIALS, _MOST_FORMULAS = 40, 8
_MOST_BROKEN, _FEW_ROWS = 0.04, 3


def find_formulas(sample: GroupedRows, names: Sequence[str], rng: np.random.Generator) -> list[FormulaRule]:
    if len(names) < 3:
        return []
    chosen = rng.permutation(len(sample.groups))[:_TRIAL_ROWS]
    values = {name: sample.numbers(name)[chosen] for name in names}
    grains = {name: 10.0 ** -digits_of(column) for name, column in values.items()}
    probe = np.array([column[:_PROBE_ROWS] for column in values.values()])
    candidates = sorted(_candidates(probe, np.array(list(grains.values())), names), key=lambda found: found[0])
    formulas: list[Formula] = []
    for _, candidate in candidates[:_MOST_TRIALS]:
        is_new = all(len(set(candidate.columns) & set(known.columns)) < 3 for known in formulas)
        if is_new and (formula := _confirmed(candidate, values.__getitem__, grains)):
            formulas.append(formula)
    return [_rule(formula, sample) for formula in formulas[:_MOST_FORMULAS]]


def _candidates(probe: Array, grains: Array, names: Sequence[str]) -> Iterator[tuple[tuple[int, float], Formula]]:
    """Those that most probed rows keep to, each with its rank: the fewest parts, and then the strictest form."""
    for places, signs, is_product in _shapes(len(names)):
        results, parts = probe[places[:, 0]], probe[places[:, 1:]]
        with np.errstate(all="ignore"):
            implied = np.prod(parts ** signs[:, None], axis=1) if is_product else (parts * signs[:, None]).sum(axis=1)
            factors = _factors(results, implied) if is_product else np.ones(len(places))
            misses = np.abs(results - factors[:, None] * implied)
            slack = (1 if is_product else len(signs) / 2) * grains[places[:, 0], None] + (
                1e-4 if is_product else 1e-9
            ) * np.abs(results)
            # Small whole numbers agree within their rounding by chance, so there only exact agreement counts.
            holds = (misses <= np.minimum(slack, 0.02 * np.abs(results))).sum(axis=1)
            telling = (holds - (results == 0).sum(axis=1) >= 5) & (holds >= 0.7 * np.isfinite(misses).sum(axis=1))
        for found in np.flatnonzero(telling)[:_MOST_TRIALS]:
            result, *others = (names[place] for place in places[found])
            factor = float(factors[found]) if is_product else None
            looseness = float(grains[places[found, 0]] / np.nanmean(np.abs(results[found])))
            yield (len(signs), looseness), Formula(result, tuple(others), tuple(signs.tolist()), factor)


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
    """Such as 1, 100 or 1.19: the middle quotient of the rows with the larger results, where rounding matters least."""
    is_large = np.abs(results) >= np.sort(np.nan_to_num(np.abs(results)))[:, [-1 - results.shape[1] // 3]]
    quotients = np.sort(np.where(is_large & (results * products > 0), results / products, np.nan), axis=1)
    return np.asarray(quotients[np.arange(len(quotients)), np.isfinite(quotients).sum(axis=1) // 2])


def _confirmed(candidate: Formula, numbers: Numbers, grains: Mapping[str, float]) -> Formula | None:
    """The strictest variant that nearly all rows keep to, if each of its columns matters."""
    variants = list(_variants(candidate, grains))
    misses = np.array([variant.misses(numbers) for variant in variants])
    n_rows, broken = np.sum(~np.isnan(misses[0])), np.sum(misses > 0, axis=1)
    # A looser variant is the truth if it explains many of the exceptions.
    chosen = int(np.argmax(broken <= 1.5 * broken.min() + _FEW_ROWS))
    formula, broken_share = variants[chosen], broken[chosen] / max(n_rows, 1)
    if n_rows < _FEWEST_ROWS or broken_share > max(_MOST_BROKEN, min(_FEW_ROWS / n_rows, 0.1)):
        return None
    if formula.tolerance > variants[0].tolerance:
        wider = replace(formula, tolerance=4 * formula.tolerance, blurs=tuple(4 * blur for blur in formula.blurs))
        if broken[chosen] > 1.5 * np.sum(wider.misses(numbers) > 0) + _FEW_ROWS:
            return None  # The misses thin out slowly, so it is a close relation but no exact one.
    for column in formula.columns:
        moved = {name: np.roll(numbers(name), int(name == column)) for name in formula.columns}
        mixed = formula.misses(moved.__getitem__)
        if np.sum(mixed > 0) <= (broken_share + 0.15) * np.sum(~np.isnan(mixed)):
            return None
    return formula


def _variants(formula: Formula, grains: Mapping[str, float]) -> Iterator[Formula]:
    """With ever more allowance for rounding."""
    half, n_terms = grains[formula.result] * 0.5001, len(formula.columns)
    if formula.factor is None:
        yield from (replace(formula, tolerance=times * half) for times in (0, 1, n_terms))
        return
    blurs = tuple(grains[part] if grains[part] < 1 else 0.0 for part in formula.parts)
    for tolerance, blurred in ((half, ()), (2 * half, ()), (2 * half, blurs)):
        for factor in dict.fromkeys(float(f"{formula.factor:.{digits}g}") for digits in (1, 2, 3, 4)):
            yield replace(formula, factor=factor, tolerance=tolerance, blurs=blurred)


def _rule(formula: Formula, sample: GroupedRows) -> FormulaRule:
    holds = formula.misses(sample.numbers) == 0
    low, high = np.quantile([sample.numbers(name)[holds] for name in formula.columns], [0, 1], axis=1)
    margin = (high - low) / 2
    ranges = np.c_[np.where(low >= 0, np.maximum(low - margin, low / 2), low - margin), high + margin]
    return FormulaRule(formula, tuple(NumberStyle.fit(sample.cells, name) for name in formula.columns), ranges)
