"""An exact sum or product among a row's cells, such as total = price × quantity."""

from dataclasses import dataclass

import numpy as np

from odga.cells.context.evidence import BrokenFormula
from odga.cells.context.number_style import NumberStyle
from odga.cells.context.quantities import Numbers
from odga.cells.context.rule import GroupedRows, Objection
from odga.cells.suspects import CellKind, Proof, Suspect
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE

_CLEAR_LEAD = 2.0  # in surprise, of the best repair over the next
_OUT_OF_RANGE = 3.0  # the surprise of a cell outside its column's range


@stored("context formula")
@dataclass(frozen=True)
class Formula:
    result: str
    parts: tuple[str, ...]
    signs: tuple[int, ...]  # A part with -1 is subtracted, or divides.
    factor: float | None  # of a product; None for a sum
    tolerance: float = 0.0  # for the result's rounding
    blurs: tuple[float, ...] = ()  # for each factor's, if the result was worked out before they were rounded

    @property
    def columns(self) -> tuple[str, ...]:
        return self.result, *self.parts

    def __str__(self) -> str:
        plus, minus = (" + ", " − ") if self.factor is None else (" × ", " / ")
        terms = "".join((plus if sign > 0 else minus) + part for part, sign in zip(self.parts, self.signs, strict=True))
        return (
            f"{self.result} = {'' if self.factor in (None, 1) else f'{self.factor:g}{plus}'}{terms.removeprefix(plus)}"
        )

    def implied(self, numbers: Numbers, column: str) -> Array:
        """What the other cells make of this column's. NaN where they do not settle it."""
        signs = dict(zip(self.columns, (-1, *self.signs), strict=True))
        own = signs.pop(column)
        if self.factor is None:
            return np.asarray(-own * sum(sign * numbers(name) for name, sign in signs.items()))
        with np.errstate(all="ignore"):
            product = np.prod([numbers(name) ** (-own * sign) for name, sign in signs.items()], axis=0)
            return np.where(np.abs(product) < 1e100, product * self.factor**-own, np.nan)

    def misses(self, numbers: Numbers) -> Array:
        """By how much more than rounding each row's result is off; 0 where the formula holds."""
        written, implied = numbers(self.result), self.implied(numbers, self.result)
        sizes = np.abs(written) if self.factor is not None else sum(np.abs(numbers(name)) for name in self.parts)
        slack = self.tolerance + 1e-12 * sizes
        for part, blur in zip(self.parts, self.blurs, strict=False):
            slack = slack + np.abs(implied) * blur / np.maximum(np.abs(numbers(part)) - blur, 1e-100)
            slack[(numbers(part) == 0) & (blur > 0)] = np.inf
        return np.asarray(np.maximum(np.abs(written - implied) - slack, 0))


@stored("context formula rule")
@dataclass(frozen=True)
class FormulaRule:
    formula: Formula
    styles: tuple[NumberStyle, ...]  # of each column
    ranges: Array  # columns by low and high: what a cell may plausibly hold
    least_surprise: float = FENCE + 1

    @property
    def columns(self) -> tuple[str, ...]:
        return self.formula.columns

    def lesson(self, key: str) -> tuple[str, str] | None:
        return f"the formula {self.formula}", "checked"

    def surprise(self, rows: GroupedRows) -> Array:
        misses, written = self.formula.misses(rows.numbers), np.abs(rows.numbers(self.formula.result))
        # A slip of a cent breaks the formula, but ranks below one of a thousand.
        share = misses / (misses + written + 1e-300)
        return np.where(misses > 0, self.least_surprise + 4 * np.sqrt(share), np.nan)

    def vouches(self, rows: GroupedRows) -> dict[str, Array]:
        return {}

    def suspects(self, rows: GroupedRows, odd: Array, objection: Objection) -> list[Suspect]:
        """Each cell is tried as the wrong one."""
        repairs, costs = np.empty((2, len(self.columns), len(rows.groups)))
        is_unique = np.empty(repairs.shape, bool)
        for place, (column, style, (low, high)) in enumerate(zip(self.columns, self.styles, self.ranges, strict=True)):
            repair = repairs[place] = np.round(self.formula.implied(rows.numbers, column), style.digits)
            grain, written = 10.0**-style.digits, rows.numbers(column)
            mends, *rivals = (
                self.formula.misses(rows.with_changes({column: repair + step}).numbers) == 0
                for step in (0, -grain, grain)
            )
            is_unique[place] = ~np.any(rivals, axis=0)
            strays = 1.0 * ((repair < low) | (repair > high)) - ((written < low) | (written > high))
            costs[place] = np.where(mends, _OUT_OF_RANGE * strays + objection(column, repair), np.inf)
        surprises, found = self.surprise(rows), []
        for row in odd.tolist():
            likely = np.flatnonzero(costs[:, row] <= costs[:, row].min() + _CLEAR_LEAD)
            place = likely[0]  # the result, if it is among them
            column, value = self.columns[place], float(repairs[place, row])
            read = rows.cells.columns[column]
            suggestion = self.styles[place].spell(value, rows.text(column, row), read.decimal)
            is_sure = len(likely) == 1 and is_unique[place, row] and suggestion
            confidence, proof = (0.95, Proof.WITNESSES) if is_sure else (0.85 / len(likely), Proof.NONE)
            evidence = BrokenFormula(str(self.formula), suggestion or read.show(value))
            facts = float(surprises[row]), CellKind.MISFIT, confidence, suggestion, evidence, proof
            found.append(Suspect(row, column, *facts))
        return found
