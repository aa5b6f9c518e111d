"""A user's rules, laid over what was learnt of a table's cells."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
import polars as pl

from odga.cells.suspects import SUSPECT, CellKind, Proof, Suspect
from odga.cells.table_views import TableViews
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.rules.breach import BrokenRule
from odga.rules.columns import Allowance
from odga.rules.ruleset import Rules
from odga.surprise import FENCE


@dataclass(frozen=True, kw_only=True)
class RuledViews(TableViews):
    """Its scores leave out the breaches, which must outlast verdicts and any threshold."""

    rules: Rules

    @classmethod
    def over(cls, learnt: TableViews, rules: Rules) -> "RuledViews":
        return cls(*(getattr(learnt, each.name) for each in fields(TableViews)), rules=rules)

    def score(self, rows: TableCells, scores: Array, shares_of: Callable[[Array], Array]) -> Array:
        """A row loses what its allowed cells gave it."""
        found, is_touched = super().score(rows, scores, shares_of).copy(), np.zeros(len(rows), bool)
        high = np.flatnonzero(found > 1)
        for allowance in self._allowances(rows.take(high)) if len(high) else ():
            is_touched[high] |= allowance.is_excused | (allowance.is_allowed & (found[high] > FENCE))
        if len(touched := np.flatnonzero(is_touched)):
            some = rows.take(touched)
            excused, none = self.excused(some), np.zeros(len(touched), bool)
            is_excused = np.transpose([excused.get(name, none) for name in rows.columns])
            own = scores[touched] * (1 - (shares_of(touched) * is_excused).sum(axis=1))
            for suspect in self._still_doubted(some):
                own[suspect.row] = max(own[suspect.row], suspect.surprise)
            found[touched] = np.minimum(found[touched], own)
        return found

    def excused(self, rows: TableCells) -> dict[str, Array]:
        excused = dict(super().excused(rows))
        for name, _, _, is_excused in self._allowances(rows):
            excused[name] = is_excused | excused.get(name, False)
        return excused

    def blame(self, rows: TableCells) -> list[Suspect]:
        """A breach falls on the cell that is doubted anyway, and keeps what was suggested for it."""
        cells = {(each.row, each.column): each for each in self._unproven_if_forbidden(self._still_doubted(rows), rows)}
        doubted = {cell: each for cell, each in cells.items() if each.confidence >= SUSPECT}
        for breach in reversed(list(self.rules.breaches(rows))):  # The first rule speaks.
            for place, row in enumerate(breach.rows.tolist()):
                column = next((name for name in breach.columns if (row, name) in doubted), breach.columns[0])
                meant = breach.suggestions[place] if breach.suggestions and column == breach.columns[0] else None
                own = doubted.get((row, column))
                meant, proof = (
                    (own.suggestion, own.proof) if own and own.suggestion is not None else (meant, Proof.NONE)
                )
                facts = 2 * FENCE, CellKind.RULE, 1.0, meant, partial(BrokenRule, breach.rule), proof
                cells[row, column] = Suspect(row, column, *facts)
        return list(cells.values())

    def _still_doubted(self, rows: TableCells) -> list[Suspect]:
        allowances: dict[str, list[Allowance]] = {}
        for allowance in self._allowances(rows):
            allowances.setdefault(allowance.column, []).append(allowance)
        return [
            suspect
            for suspect in super().blame(rows)
            if not any(
                allowance.is_allowed[suspect.row] and suspect.kind in allowance.kinds
                for allowance in allowances.get(suspect.column, ())
            )
        ]

    def _unproven_if_forbidden(self, suspects: list[Suspect], rows: TableCells) -> list[Suspect]:
        """Nothing is put in unasked that would break a rule, or in a column with `repair = false`."""
        proven: dict[str, list[int]] = {}
        for place, suspect in enumerate(suspects):
            if suspect.proof is not Proof.NONE:
                proven.setdefault(suspect.column, []).append(place)
        for name, places in proven.items():
            new = pl.Series(rows.series(name).name, [suspects[place].suggestion for place in places], pl.String)
            mended = TableCells(rows.schema, rows.frame[[suspects[place].row for place in places]].with_columns(new))
            forbidden = {row for each in self.rules.breaches(mended) if name in each.columns for row in each.rows}
            is_locked = any(own.name == name and not own.repair for own in self.rules.columns)
            for place in places if is_locked else (places[row] for row in forbidden):
                suspects[place] = suspects[place]._replace(proof=Proof.NONE)
        return suspects

    def _allowances(self, rows: TableCells) -> list[Allowance]:
        return [allowance for own in self.rules.columns if own.name in rows for allowance in own.allowances(rows)]
