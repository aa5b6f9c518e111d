"""The fitted rules together: the most surprised one scores a row, and the contented ones excuse its cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from odga.cells.context.doubts import Doubt, reconciled
from odga.cells.context.rule import GroupedRows, Rule, key_of, places_among
from odga.cells.suspects import Suspect
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE

_MOST_NAMED = 4


def grouped(cells: TableCells, keys: tuple[str, ...], hashes: Array) -> GroupedRows:
    return GroupedRows(cells, keys, places_among(hashes, key_of(cells, keys)))


@stored("context keyed rules")
@dataclass(frozen=True)
class KeyedRules:
    keys: tuple[str, ...]  # columns; none for rules about the whole table
    hashes: Array  # of the known keys, sorted
    rules: tuple[Rule, ...]


@stored("context view")
@dataclass(frozen=True)
class ContextView:
    contexts: tuple[KeyedRules, ...]
    least_blamed: float = 2.5

    @property
    def lessons(self) -> list[str]:
        subjects: dict[str, list[str]] = {}
        for each in self.contexts:
            for subject, how in filter(None, (rule.lesson(" and ".join(each.keys)) for rule in each.rules)):
                subjects.setdefault(how, []).append(subject)
        return [f"{_listed(names)} {'are' if names[1:] else 'is'} {how}" for how, names in subjects.items()]

    def keys_of(self, column: str) -> tuple[str, ...]:
        """The key columns within which a column is judged."""
        judging = (each.keys for each in self.contexts if any(column in rule.columns for rule in each.rules))
        return next(filter(None, judging), ())

    def surprise(self, rows: TableCells) -> Array:
        highest = np.full(len(rows), -np.inf)
        for rule, placed in self._rules(rows):
            np.fmax(highest, rule.surprise(placed), out=highest)
        # A mild surprise says less than the points' score does, and must not reorder the ordinary rows.
        return np.asarray(highest - np.maximum(self.least_blamed - highest, 0))

    def excused(self, rows: TableCells) -> dict[str, Array]:
        """For some columns, the rows in which a rule accounts for the cell and none doubts it."""
        vouched: dict[str, Array] = {}
        doubted: dict[str, Array] = {}
        for rule, placed in self._rules(rows):
            surprises = rule.surprise(placed)
            for column, is_vouched in rule.vouches(placed).items():
                vouched[column] = is_vouched & (surprises <= FENCE) | vouched.get(column, False)
            for column in rule.columns:
                doubted[column] = (surprises > FENCE) | doubted.get(column, False)
        return {column: each & ~doubted.get(column, np.False_) for column, each in vouched.items()}

    def blame(self, rows: TableCells) -> list[Suspect]:
        rules = list(self._rules(rows))
        doubts: list[Doubt] = []
        for rule, placed in rules:
            odd = np.flatnonzero(rule.surprise(placed) > self.least_blamed)
            if len(odd):
                objection = partial(self._objection, [pair for pair in rules if pair[0] is not rule])
                doubts += [Doubt(each, rule.columns, placed.keys) for each in rule.suspects(placed, odd, objection)]
        return reconciled(doubts)

    def _objection(self, rules: list[tuple[Rule, GroupedRows]], column: str, values: Array) -> Array:
        change = np.zeros(len(values))
        for rule, placed in rules:
            if column in rule.columns:
                after, before = (rule.surprise(each) for each in (placed.with_changes({column: values}), placed))
                change += np.fmax(after, self.least_blamed) - np.fmax(before, self.least_blamed)
        return change

    def _rules(self, cells: TableCells) -> Iterator[tuple[Rule, GroupedRows]]:
        for each in self.contexts:
            placed = grouped(cells, each.keys, each.hashes)
            for rule in each.rules:
                yield rule, placed


def _listed(names: list[str]) -> str:
    *most, last = names if len(names) <= _MOST_NAMED + 1 else [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return f"{', '.join(most)} and {last}" if most else last
