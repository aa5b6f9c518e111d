"""All of a user's rules, as a model holds them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from odga.cells.restyling import Restyling
from odga.encode.names import by_loose_name
from odga.encode.series import distinct_cells
from odga.encode.table_cells import Result, Scan, TableCells, WholeTable
from odga.kernels.matrix import Array
from odga.parsing.text import fold
from odga.rules.breach import Breach, blaming, check_present, column_named
from odga.rules.checks import SqlCheck, columns_in
from odga.rules.columns import ColumnRules, is_among
from odga.rules.keys import Follows, FoundIn, Unique
from odga.stored import stored
from odga.wording import excerpt


@stored("user switched off")
@dataclass(frozen=True)
class SwitchedOff:
    """A rule with `enabled = false`. It silences what was learnt of the same columns."""

    kind: str  # its key in the file
    columns: tuple[str, ...]  # of a check: at first, its text

    def covers(self, kind: str, columns: tuple[str, ...]) -> bool:
        """Of a learnt relation, whose first column is the judged one."""
        if self.kind == "rising":
            return kind == self.kind and columns[0] == self.columns[0]
        return self.kind == {"formula": "check", "order": "check"}.get(kind, kind) and {*columns} == {*self.columns}


Rule = SqlCheck | Follows | Unique | FoundIn | SwitchedOff


@stored("user rules")
@dataclass(frozen=True)
class Rules:
    source: str  # the file's name, for errors
    columns: tuple[ColumnRules, ...]
    rules: tuple[Rule, ...]

    @property
    def files(self) -> list[str]:
        """Those that no output may replace."""
        return [self.source, *(rule.path for rule in self.rules if isinstance(rule, FoundIn))]

    @property
    def roles(self) -> dict[str, str]:
        return {own.name: own.role for own in self.columns if own.role}

    def with_fine_of(self, other: "Rules") -> "Rules":
        """These rules, and the values that the others call fine. Both are bound to one model."""
        more = {own.name: ColumnRules(own.name, fine=own.fine) for own in other.columns if own.fine}
        known = [
            replace(own, fine=(*own.fine, *more.pop(own.name).fine)) if own.name in more else own
            for own in self.columns
        ]
        return replace(self, columns=(*known, *more.values()))

    def restyled(self, ways: Mapping[str, Restyling]) -> "Rules":
        rules = (
            replace(rule, texts=ways[rule.column](rule.texts))
            if isinstance(rule, Follows) and rule.texts is not None and rule.column in ways
            else rule
            for rule in self.rules
        )
        return replace(self, rules=tuple(rules))

    def check_names(self, names: list[str]) -> None:
        for own in self.columns:
            with blaming(f"{self.source}, column {excerpt(own.name)}"):
                column_named(own.name, dict.fromkeys(names, ""))

    def masked(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With blanks in place of the codes for "unknown"."""
        for own in (own for own in self.columns if own.unknown):
            if (
                name := own.name if own.name in frame else by_loose_name(frame.columns).get(fold(own.name))
            ) is not None:
                texts, places = distinct_cells(frame[name])
                is_known = pl.Series(~is_among(texts, own.unknown)[places])
                frame = frame.with_columns(pl.select(pl.when(is_known).then(frame[name]).alias(name)))
        return frame

    def bound_to(self, table: WholeTable, fitted: "Rules | None" = None) -> "Rules":
        """With the table's own names, and what the rules need to know of its rows. Any mistake is found here.

        The keys of a `follows` that was `fitted` before keep their values, or a later file would vouch for itself.
        """
        known = {rule.columns: rule for rule in fitted.rules if isinstance(rule, Follows)} if fitted else {}
        columns, rules = [], []
        for own in self.columns:
            with blaming(f"{self.source}, column {excerpt(own.name)}"):
                columns.append(own.bound_to(table.sample))
        for number, rule in enumerate(self.rules, 1):
            with blaming(f"{self.source}, rule {number}"):
                rules.append(_bound(rule, table, known))
        return Rules(self.source, tuple(columns), tuple(rules))

    def breaches(self, table: TableCells) -> Iterator[Breach]:
        """Of each rule that a row keeps or breaks by itself."""
        for own in (own for own in self.columns if own.has_demands):
            check_present([own.name], table)
            yield from own.breaches(table)
        for rule in self.rules:
            if isinstance(rule, SqlCheck | Follows):
                check_present(rule.columns, table)
                yield rule.breach(table)

    def is_broken(self, table: TableCells) -> Array:
        is_broken = np.zeros(len(table), bool)
        for breach in self.breaches(table):
            is_broken[breach.rows] = True
        return is_broken

    def switches_off(self, kind: str, columns: tuple[str, ...]) -> bool:
        return any(isinstance(rule, SwitchedOff) and rule.covers(kind, columns) for rule in self.rules)


@dataclass(frozen=True)
class MaskedScan:
    """A `Scan` without the codes for "unknown"."""

    scan: Scan
    rules: Rules

    @property
    def n_rows(self) -> int:
        return self.scan.n_rows

    def map(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        return self.scan.map(partial(_on_masked, work, self.rules))


def _on_masked(work: Callable[[pl.DataFrame], Result], rules: Rules, frame: pl.DataFrame) -> Result:
    return work(rules.masked(frame))


def _bound(rule: Rule, table: WholeTable, known: dict[tuple[str, ...], Follows]) -> Rule:
    roles = table.sample.schema.roles
    if isinstance(rule, SqlCheck):
        return rule.bound_to(table.sample)
    if isinstance(rule, Follows):
        return known.get(tuple(column_named(name, roles) for name in rule.columns)) or rule.bound_to(table)
    if isinstance(rule, SwitchedOff) and rule.kind == "check":
        return replace(rule, columns=columns_in(rule.columns[0], roles))
    if isinstance(rule, FoundIn):
        next(rule.known())
    must_read = not isinstance(rule, SwitchedOff)
    return replace(rule, columns=tuple(column_named(name, roles, must_read) for name in rule.columns))
