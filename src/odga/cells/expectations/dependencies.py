"""A value beside those of its key's other rows: a country for its city."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, RULE_ODDS, ColumnExpectation, Facts, Reading, misfit_of
from odga.cells.rows import CellRows
from odga.cells.scale import TAIL
from odga.cells.search import Search
from odga.cells.suspects import CellKind, Relation, Remark
from odga.cells.tally import Counts, Groups, places_among
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.wording import shortened

_MOST_KEYS_OF_A_COLUMN, _LONGEST = 3, 500


@stored("dependency")
@dataclass(frozen=True)
class Dependency(ColumnExpectation):
    family, kind = "follows", CellKind.DEPENDENCY

    column: str
    groups: Groups
    # For each key:
    usual: Array  # the hash of its commonest value
    support: Array
    totals: Array
    singles: Array  # values that stand in one of its rows
    blanks: Array
    rivals: Counts  # of a key together with another value that it has twice
    values: Counts  # of the column
    strays: Counts  # of each value, where it is not its key's usual one
    texts: pl.Series  # of `values`; null unless one is usual for a key, and may be kept
    is_natural: bool  # whether the key names something, and is no measurement
    last_day: float | None = None  # of a column of dates. A key's earlier days say nothing against a later one.
    is_optional: bool = False  # Its blanks are meant.

    @property
    def context(self) -> tuple[str, ...]:
        return self.groups.columns

    @property
    def lesson(self) -> tuple[str, str] | None:
        return (self.column, f"expected to follow from {self.groups.name}") if self.relation else None

    @property
    def relation(self) -> Relation | None:
        kept, of = int(self.support.sum()), int((self.totals - self.blanks).sum())
        is_rule = self.is_natural and of - kept <= TAIL * (of - self.values.counts.max(initial=0)) * 2
        return Relation("follows", (self.column, *self.groups.columns), None, kept, of) if is_rule else None

    def read(self, rows: CellRows, column: str) -> Reading:
        groups, values = self.groups.places(rows), rows.joint_keys([column], bool(self.groups.text_bits))
        misfit = np.where((groups < 0) | (values == 0), np.nan, 0)
        odd = np.flatnonzero((groups >= 0) & (self.usual[groups] != values))
        own, usual = np.ones(len(rows)), self.usual[groups[odd]]
        own[odd] = np.maximum(self.rivals[together(self.groups.hashes[groups[odd]], values[odd])], 1)
        support, totals, n = self.support[groups], self.totals[groups], self.values.counts.sum() + self.blanks.sum()
        shares, rate = np.full((2, len(rows)), np.nan), float((self.totals - self.blanks - self.support).sum() + 1) / n
        shares[:, odd] = (
            np.where(values[odd] == 0, self.blanks.sum(), self.values[values[odd]] + 1) / n,
            self.values[usual] / n,
        )
        # The odds of the usual value against this one, and how much the key adds to those odds.
        odds = support[odd] / (own[odd] - 1 + shares[0, odd] * np.where(values[odd] == 0, 1, rate))
        lifts = support[odd] / totals[odd] / shares[1, odd]
        # Where the key says so much, even a value that many of its rows share is heard.
        is_telling = (lifts > 2 * RULE_ODDS) & (support[odd] > 2)
        misfit[odd] = np.maximum(misfit_of(1 / odds / lifts), is_telling * (ODD + 1e-9))
        misfit[odd] *= (own[odd] <= support[odd]) | (values[odd] == 0)
        # A key's commonest value is no rule unless half of its other rows have it.
        filled = totals - self.blanks[groups]
        misfit[odd] *= 2 * support[odd] >= filled[odd] - 1
        misfit[(support < 2) & (misfit == 0)] = np.nan
        if self.is_optional:
            misfit[values == 0] = np.nan
        if self.last_day is not None:
            misfit[rows.numbers(column) > self.last_day] = np.nan

        def facts() -> Facts:
            return {
                "support": support,
                "own": own,
                "own for each usual": own / support,
                "share of usual": support / np.maximum(filled - (values != 0), 1),
                "other strays": filled - support - own * (values != 0),
                "share of singles": (self.singles[groups] - 1) / totals,
                "share of blanks": self.blanks[groups] / totals,
                "value's share": shares[0],
                "usual's share": shares[1],
                "value strays": self.strays[values] / np.maximum(self.values[values], 1),
                "strays of value": self.strays[values] / (rate * n),
                "error rate": rate,
                "error rate beside guess": rate / (1 - self.values.counts.max() / n + 1 / n),
                "rate of singles": self.singles.sum() / n,
                "clean keys": np.mean(self.support + self.blanks == self.totals),
                "blank rate": self.blanks.sum() / n,
                "natural": self.is_natural,
            }

        def proposal() -> pl.Series:
            return self.texts[places_among(self.values.hashes, self.usual[groups])].set(pl.Series(~(misfit > 0)), None)

        def remark(row: int) -> Remark:
            text = self.texts[int(places_among(self.values.hashes, self.usual[groups[row : row + 1]])[0])]
            agreeing, others = int(support[row]), int(filled[row] - (values[row] != 0))
            who = f"the other {agreeing:,}" if agreeing >= others else f"{agreeing:,} of the other {others:,}"
            group, usual = rows.group_name(self.context, row), shortened(text or "")
            noun = "filled row" if others < totals[row] - 1 else "row"
            words = f"{who} {noun}s of {group} {f'have {usual}' if text else 'share another value'}"
            if max(agreeing, others) == 1:
                words = f"the other {noun} of {group} has {usual or 'another value'}"
            return Remark(words, f"unlike the other rows of its {self.groups.name}", usual)

        # The price that an article always has is proper, however high.
        is_named = rows.is_measured(column) and not all(map(rows.is_measured, self.context))
        return Reading(misfit, facts, remark, proposal, (misfit == 0) & (support > 2) if is_named else None)


def together(keys: Array, values: Array) -> Array:
    return keys * np.uint64(3) + values


@dataclass(frozen=True)
class DependencyPlan:
    column: str
    keys: tuple[str, ...]
    is_natural: bool
    is_optional: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.keys

    def entries(self, rows: CellRows) -> pl.DataFrame:
        # An identifier is never kept as text.
        texts = rows.texts(self.column) if self.column in rows.table.columns else pl.repeat("", len(rows), eager=True)
        frame = pl.DataFrame({"key": rows.joint_keys(self.keys), "value": rows.keys(self.column), "text": texts})
        return frame.with_columns(pl.col("text").str.head(_LONGEST + 1))

    def fitted(self, tally: pl.DataFrame, sample: CellRows) -> Iterator[Dependency]:
        spelt = tally.filter(pl.col("value") != 0).group_by("value", "text").agg(pl.sum("n"))
        pairs = tally.group_by("key", "value").agg(pl.sum("n")).sort("key", "value")
        groups, pairs = Groups.of(self.keys, pairs.filter((pl.col("value") != 0).any().over("key")), fewest=2)
        if not len(groups):
            return
        keys, values, counts = (pairs[name].to_numpy() for name in ("key", "value", "n"))
        is_filled, known = values != 0, Counts.of(spelt["value"].to_numpy(), spelt["n"].to_numpy())
        order = np.lexsort((known[values], counts * is_filled, keys))
        tops = order[np.searchsorted(keys, np.arange(len(groups)), "right") - 1]
        is_stray = values != values[tops][keys]
        kept = (known.counts > 1) | np.isin(known.hashes, values[tops])
        known = Counts(known.hashes[kept], known.counts[kept])
        texts = spelt.sort("value", "n", "text").unique("value", keep="last", maintain_order=True)["text"].filter(kept)
        is_told = pl.Series(
            np.isin(known.hashes, values[tops]) & (known.counts > 1)
        ) & texts.str.len_chars().is_between(1, _LONGEST)
        totals, singles, blanks = (
            np.bincount(keys, weights).astype(np.float32)
            for weights in (counts, is_filled & is_stray & (counts == 1), counts * ~is_filled)
        )
        rivals = Counts.of(together(groups.hashes[keys], values)[is_stray], counts[is_stray], fewest=2)
        strays = Counts.of(values[is_stray], counts[is_stray], fewest=2)
        figures = counts[tops].astype(np.float32), totals, singles, blanks, rivals, known, strays
        is_date = sample.is_measured(self.column) and sample.column(self.column).role == "date"
        last_day = float(np.nanmax(sample.numbers(self.column))) if is_date else None
        told = texts.set(~is_told, None)
        yield Dependency(self.column, groups, values[tops], *figures, told, self.is_natural, last_day, self.is_optional)


def plan(search: Search) -> Iterator[DependencyPlan]:
    optional = _optional_columns(search)
    for column in search.repeating:
        for found in search.keys_for(column, _MOST_KEYS_OF_A_COLUMN):
            yield DependencyPlan(column, found.context.keys, search.is_natural(found.context), column in optional)


def _optional_columns(search: Search) -> set[str]:
    """Those whose blanks go with another's: a row has both ends of a stay or none, and either a debit or a credit."""
    n = len(search.sample)
    fewer = {name: min(filled := np.count_nonzero(codes), n - filled) for name, codes in search.codes.items()}
    fewer = {name: count for name, count in fewer.items() if count > RULE_ODDS}
    signs = np.array([np.where(search.codes[name], 1, -1) for name in fewer], np.float32).reshape(-1, n)
    exceptions = (n - np.abs(signs @ signs.T)) / 2 + n * np.eye(len(signs))
    return {name for name, own in zip(fewer, exceptions, strict=True) if RULE_ODDS * own.min() <= fewer[name]}
