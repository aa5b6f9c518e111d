"""One number is at most another, or one date comes after another."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from odga.cells.expectation import ODD, RULE_ODDS, Expectation, Facts, Reading, quoted
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, TAIL
from odga.cells.search import Search
from odga.cells.suspects import CellKind, Relation, Remark
from odga.kernels.matrix import Array
from odga.stored import stored

MOST_COLUMNS, _MOST_PROBED, _MOST_OF_A_COLUMN = 40, 500, 2


@stored("order")
@dataclass(frozen=True)
class Order(Expectation):
    family, kind = "order", CellKind.MISFIT

    lower: str
    upper: str
    is_of_dates: bool
    usual_gap: float
    n_broken: int
    n_rows: int
    by_chance: float  # the share of rows that would break it if the two columns had nothing to do with each other
    # The least gaps beside the usual one. Near 0, the gaps stop short at zero and do not just thin out.
    tightness: float
    # The same of the gaps as shares of the two numbers. A price that is far above a weight has small gaps if it is low.
    relative_tightness: float = 0.0
    is_firm: bool = False  # a rule that chance would break many times as often as the rows do

    @property
    def columns(self) -> tuple[str, ...]:
        return self.upper, self.lower

    @property
    def lesson(self) -> tuple[str, str] | None:
        how = "expected after" if self.is_of_dates else "expected to be at least"
        return (self.upper, f"{how} {self.lower}") if self.relation else None

    @property
    def relation(self) -> Relation | None:
        sql = f"{quoted(self.upper)} >= {quoted(self.lower)}"
        is_limit = self.is_of_dates or FEW_ROWS * max(self.tightness, self.relative_tightness) < 1
        return Relation("order", self.columns, sql, self.n_rows - self.n_broken, self.n_rows) if is_limit else None

    @property
    def odds(self) -> float:
        """Against its being kept by chance."""
        return self.by_chance * self.n_rows / (self.n_broken + 1)

    def kind_in(self, rows: CellRows, column: str) -> CellKind:
        return CellKind.TIME if self.is_of_dates else self.kind

    def read(self, rows: CellRows, column: str) -> Reading:
        upper, lower = map(rows.numbers, self.columns)
        # A bare date stands for its whole day.
        breach = (np.where(upper % 1 == 0, np.floor(lower), lower) if self.is_of_dates else lower) - upper
        misfit = np.where(breach > 0, ODD + np.log1p(self.odds), breach * 0)

        def facts() -> Facts:
            return {
                "breach in gaps": breach / self.usual_gap,
                "share of value": breach / (np.abs(upper) + np.abs(lower) + 1e-9),
                "broken": self.n_broken,
                "share broken": self.n_broken / self.n_rows,
                "by chance": self.by_chance,
                "tightness": self.tightness,
                "is upper": column == self.upper,
                "breaks firm rule": (breach > 0) & self.is_firm,
            }

        def remark(row: int) -> Remark:
            partner, sides = self.lower, ("before", "after") if self.is_of_dates else ("below", "above")
            partner, (own, usual) = (partner, sides) if column == self.upper else (self.upper, sides[::-1])
            cell, verb = rows.shown(partner, row), f"comes {usual}" if self.is_of_dates else "is not"
            words = f"that is {own} {partner} ({cell}), and in other rows it {verb}"
            return Remark(words, f"{own} {partner}", f"not {own} {cell}", own)

        return Reading(misfit, facts, remark)


def fit(search: Search) -> Iterator[Order]:
    sample, taken = search.sample, Counter[str]()
    for role in ("date", "number"):
        names = [name for name in search.scales if sample.column(name).role == role and search.codes[name].max() > 2]
        if len(names := names[:MOST_COLUMNS]) < 2:
            continue
        probe = np.array([sample.numbers(name)[search.shuffled[:_MOST_PROBED]] for name in names])
        broken, by_chance = (np.sum(probe[:, None] > others, axis=2) for others in (probe, np.roll(probe, 1, axis=1)))
        odds = by_chance / (broken + 1)
        for place in np.argsort(-odds, axis=None, kind="stable")[
            : np.sum((2 * odds > RULE_ODDS) & (broken <= 2 * TAIL * probe.shape[1] + 2))
        ]:
            lower, upper = (names[each] for each in divmod(int(place), len(names)))
            if lower != upper and max(taken[lower], taken[upper]) < _MOST_OF_A_COLUMN:
                for order in _order(search, lower, upper):
                    taken.update(order.columns)
                    yield order


def _order(search: Search, lower: str, upper: str) -> Iterator[Order]:
    low, high = map(search.sample.numbers, (lower, upper))
    gaps, mixed = (each[~np.isnan(each)] for each in (high - low, high - low[search.shuffled]))
    n_broken = int(np.sum(gaps < 0))
    if np.sum(gaps > 0) > RULE_ODDS * (n_broken + 1):
        shares = np.where(high == low, 0, (high - low) / (np.abs(high) + np.abs(low)))
        figures = n_broken, len(gaps), float(np.mean(mixed < 0)), _tightness(gaps), _tightness(shares)
        is_of_dates = search.sample.column(lower).role == "date"
        order = Order(lower, upper, is_of_dates, float(np.median(gaps[gaps > 0])), *figures)
        yield replace(order, is_firm=order.relation is not None and order.odds > FEW_ROWS * RULE_ODDS)


def _tightness(gaps: Array) -> float:
    return float(np.quantile(gaps[gaps >= 0], TAIL * 2) / np.median(gaps[gaps > 0]))
