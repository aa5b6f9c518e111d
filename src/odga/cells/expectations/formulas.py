"""An exact sum or product among a row's cells, such as total = price × quantity."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from odga.cells.expectation import ODD, RULE_ODDS, Expectation, Facts, Reading, quoted
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, TAIL, Misses
from odga.cells.search import Search
from odga.cells.suspects import CellKind, Relation, Remark
from odga.kernels.matrix import Array
from odga.stored import stored

Numbers = Callable[[str], Array]
_MOST_COLUMNS = {2: 24, 3: 12}  # among which so many parts are looked for
_LONGEST_SUM, _MOST_PROBED, _MOST_TRIED, _MOST_FORMULAS = 31, 32, 60, 12
_KEPT = 0.7  # of the rows. Sums that are kept by hand are often a little off.


@stored("formula")
@dataclass(frozen=True)
class Formula(Expectation):
    family, kind = "formula", CellKind.MISFIT

    result: str
    parts: tuple[str, ...]
    signs: tuple[int, ...]  # A part with -1 is subtracted, or divides.
    factor: float | None  # of a product; None for a sum
    grains: tuple[float, ...] = ()  # of the result and of each part
    tolerance: float = 0.0  # for the result's rounding
    blurs: tuple[float, ...] = ()  # for each factor's, if the result was worked out before they were rounded
    misses: Misses | None = None  # of the rows that break it, as shares of the result
    n_rows: int = 0

    @property
    def columns(self) -> tuple[str, ...]:
        return self.result, *self.parts

    def __str__(self) -> str:
        return f"{self.result} = {self._terms(self.parts, '+−×/')}"

    @property
    def lesson(self) -> tuple[str, str] | None:
        return f"the formula {self}", "checked"

    @property
    def relation(self) -> Relation:
        slack = [f"{max(self.tolerance, self.grains[0] / 2):.6g}"]
        slack += [
            f"{blur:g} * abs({quoted(self.result)} * 1.0 / {quoted(part)})"
            for part, blur in zip(self.parts, self.blurs, strict=False)
            if blur
        ]
        terms = self._terms(list(map(quoted, self.parts)), "+-*/")
        sql = f"abs({quoted(self.result)} - ({terms})) <= {' + '.join(slack)}"
        return Relation("formula", self.columns, sql, self.n_rows - self._n_broken, self.n_rows)

    def implied(self, numbers: Numbers, column: str) -> Array:
        """What the other cells make of this column's. NaN where they do not settle it."""
        signs = dict(zip(self.columns, (-1, *self.signs), strict=True))
        own = signs.pop(column)
        if self.factor is None:
            return np.asarray(-own * sum(sign * numbers(name) for name, sign in signs.items()))
        with np.errstate(all="ignore"):
            product = np.prod([numbers(name) ** (-own * sign) for name, sign in signs.items()], axis=0)
            return np.where(np.abs(product) < 1e100, product * self.factor**-own, np.nan)

    def missed_by(self, numbers: Numbers) -> Array:
        """By which share, beyond rounding, each row's result is off; 0 where the formula holds."""
        written, implied = numbers(self.result), self.implied(numbers, self.result)
        slack = self.tolerance + 1e-9 * sum(
            np.abs(numbers(name)) for name in (self.parts if self.factor is None else [self.result])
        )
        for part, blur in zip(self.parts, self.blurs, strict=False):
            slack = slack + (np.abs(implied) + self.grains[0]) * blur / np.maximum(np.abs(numbers(part)) - blur, 1e-100)
        return np.asarray(
            np.maximum(np.abs(written - implied) - slack, 0) / (np.abs(written) + np.abs(implied) + 1e-100)
        )

    def imitates(self, other: "Formula") -> bool:
        """Whether it is a worse form of it. Where most quantities are 1, any steady column can stand in for them."""
        is_alike = (self.factor is None) == (other.factor is None) and len({*self.columns} - {*other.columns}) == 1
        return is_alike and self._n_broken > 2 * other._n_broken + FEW_ROWS

    def read(self, rows: CellRows, column: str) -> Reading:
        misses = rows.shared(id(self), self.columns, lambda some: self.missed_by(some.numbers))
        misfit = np.where(misses > 0, ODD + np.log(self.n_rows / (self._n_broken + 1)), misses)
        grain = self.grains[self.columns.index(column)]

        @cache
        def proposal() -> Array:
            return np.where(misses > 0, np.round(self.implied(rows.numbers, column), round(-np.log10(grain))), np.nan)

        def facts() -> Facts:
            implied, numbers = self.implied(rows.numbers, column), rows.numbers(column)
            return {
                "miss": misses,
                "miss in grains": np.abs(implied - numbers) / grain,
                "share of cell": np.abs(implied - numbers) / (np.abs(implied) + np.abs(numbers) + grain),
                "off the grain": np.abs(implied / grain - np.rint(implied / grain)),
                "beyond": self.misses.beyond(misses) if self.misses else np.nan,
                "over median": misses / (np.median(self.misses.sizes) + 1e-12) if self.misses else np.nan,
                "share broken": self._n_broken / self.n_rows,
                "is result": column == self.result,
                "parts": len(self.parts),
                "is product": self.factor is not None,
            }

        def remark(row: int) -> Remark:
            implied = rows.column(column).show(proposal()[row])
            return Remark(
                f"other rows have {self}, which would make it {implied}", f"breaks the formula {self}", implied
            )

        # Where it holds, only the parts can be strange.
        return Reading(misfit, facts, remark, proposal, misses == 0 if column == self.result else None)

    @property
    def _n_broken(self) -> int:
        return int(self.misses.ranks[-1]) - 1 if self.misses else 0

    def _terms(self, names: Sequence[str], operators: str) -> str:
        plus, minus = tuple(operators[:2] if self.factor is None else operators[2:])
        terms = "".join(f" {plus if sign > 0 else minus} {name}" for name, sign in zip(names, self.signs, strict=True))
        is_bare = self.factor is None or (
            self.factor == 1 and "*" not in operators
        )  # In SQL, 1.0 keeps a quotient exact.
        return terms.removeprefix(f" {plus} ") if is_bare else f"{self.factor!r}{terms}".replace(".0 ×", " ×")


def fit(search: Search) -> Iterator[Formula]:
    sample = search.sample
    names = [name for name in search.scales if sample.column(name).role == "number" and search.codes[name].max() > 1]
    if len(names) <= 2:
        return
    values = {name: sample.numbers(name) for name in names}
    grains = np.array([search.scales[name].grain for name in names])
    table = np.array([each[search.shuffled] for each in values.values()])
    # Rows of zeros keep every formula, so they tell as little as gaps do.
    probe = table[:, np.lexsort([np.sum(each, axis=0) for each in (table == 0, np.isnan(table))])[:_MOST_PROBED]]
    found: list[Formula] = []
    for _, candidate in sorted(_candidates(probe, grains, names), key=lambda each: each[0])[:_MOST_TRIED]:
        is_new = all(len({*candidate.columns} & {*known.columns}) <= 2 for known in found)
        if is_new and (formula := _confirmed(candidate, values)) and not any(map(formula.imitates, found)):
            found.append(formula)
    yield from found[:_MOST_FORMULAS]


def _candidates(probe: Array, grains: Array, names: Sequence[str]) -> Iterator[tuple[tuple[float, ...], Formula]]:
    """Those that most probed rows keep, each with its rank: the most rows, the fewest parts, the strictest form."""
    for places, signs, is_product in _shapes(len(names)):
        results, parts = probe[places[:, 0]], probe[places[:, 1:]]
        with np.errstate(all="ignore"):
            implied = np.prod(parts ** signs[:, None], axis=1) if is_product else (parts * signs[:, None]).sum(axis=1)
            factors = _factors(results, implied) if is_product else np.ones(len(places))
            misses = np.abs(results - factors[:, None] * implied)
            slack = len(signs) * grains[places[:, :1]] / 2 + (TAIL**2 if is_product else 1e-9) * np.abs(results)
            # Small whole numbers agree within their rounding by chance, so there only exact agreement counts.
            holds = np.sum(misses <= np.minimum(slack, TAIL * np.abs(results)), axis=1)
            shares = holds / np.isfinite(misses).sum(axis=1)
        # A result that was rounded is within half its grain. Solved for a part, the formula is not.
        is_exact = np.sum(misses > grains[places[:, :1]] / 2 + 1e-9 * np.abs(results), axis=1) <= 1
        is_telling = (holds - np.sum(results == 0, axis=1) > FEW_ROWS) & (shares > _KEPT**2)
        for each in np.flatnonzero(is_telling)[np.argsort(-shares[is_telling], kind="stable")[:_MOST_TRIED]]:
            result, *others = (names[place] for place in places[each])
            factor, own = float(factors[each]) if is_product else None, tuple(grains[places[each]].tolist())
            form = not is_exact[each], is_exact[each] and -1 in signs, own[0] / np.nanmean(np.abs(results[each]))
            rank = -round(shares[each], 1), len(signs), *form
            yield rank, Formula(result, tuple(others), tuple(signs.tolist()), factor, own)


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
            yield np.concatenate([last, last[:, [0, 1, 3, 2]], last[:, [0, 2, 3, 1]]]), np.array([1, 1, -1]), False
    for n_parts in range(2, min(n_columns, _LONGEST_SUM + 1)):
        if n_columns > _MOST_COLUMNS.get(n_parts, 0):  # A total stands just before or after its parts.
            runs = np.arange(n_columns - n_parts)[:, None] + np.arange(n_parts + 1)
            yield np.concatenate([np.roll(runs, 1, axis=1), runs]), np.ones(n_parts, np.int64), False


def _factors(results: Array, products: Array) -> Array:
    """Such as 1, 100 or 1.19: the middle quotient of the rows with the larger results, where rounding matters least."""
    is_large = np.abs(results) >= np.median(np.nan_to_num(np.abs(results)), axis=1, keepdims=True)
    quotients = np.sort(np.where(is_large & (results * products > 0), results / products, np.nan), axis=1)
    return np.asarray(quotients[np.arange(len(quotients)), np.isfinite(quotients).sum(axis=1) // 2])


def _confirmed(candidate: Formula, values: dict[str, Array]) -> Formula | None:
    """The strictest variant that most rows keep, if each of its columns matters."""
    variants = list(_variants(candidate))
    misses = np.array([variant.missed_by(values.__getitem__) for variant in variants])
    n_rows, broken = int(np.sum(~np.isnan(misses[0]))), np.sum(misses > 0, axis=1)
    # A looser variant is the truth if it explains many of the exceptions.
    chosen = int(np.argmax(broken <= broken.min() / _KEPT + 2))
    formula, kept = variants[chosen], 1 - broken[chosen] / max(n_rows, 1)
    if n_rows <= RULE_ODDS or kept < _KEPT:
        return None
    for column in formula.columns:
        mixed = formula.missed_by({**values, column: np.roll(values[column], len(values[column]) // 2)}.__getitem__)
        if np.sum(mixed > 0) <= 2 * broken[chosen] + FEW_ROWS:
            return None
    # Rows of zeros keep it by chance, so the others must keep it too, and far more often than with another's result.
    results = values[formula.result]
    is_telling = np.any([np.nan_to_num(values[column]) for column in formula.columns], axis=0)
    mixed = formula.missed_by({**values, formula.result: np.roll(results, len(results) // 2)}.__getitem__)
    n_kept = np.sum(misses[chosen][is_telling] == 0)
    if np.sum(mixed[is_telling] == 0) > _KEPT * n_kept or n_kept < _KEPT * (n_kept + broken[chosen]):
        return None
    return replace(formula, misses=Misses.of(misses[chosen][misses[chosen] > 0]), n_rows=n_rows)


def _variants(formula: Formula) -> Iterator[Formula]:
    """With ever more allowance for rounding."""
    half = formula.grains[0] / 2
    if formula.factor is None:
        yield from (replace(formula, tolerance=times * half) for times in (0, 1, len(formula.columns)))
        return
    blurs = tuple(grain * (grain < 1) for grain in formula.grains[1:])
    for tolerance, blurred in ((half, ()), (2 * half, ()), (2 * half, blurs)):
        for factor in dict.fromkeys(float(f"{formula.factor:.{digits}g}") for digits in range(1, 7)):
            yield replace(formula, factor=factor, tolerance=tolerance, blurs=blurred)
