"""The views that need a table's own cells, and how their surprises join the score of its points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from odga.cells import context, dependency, spelling
from odga.cells.suspects import Suspect
from odga.encode.table_cells import TableCells, WholeTable
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE

_FEWEST_ROWS, _FEWEST_SAMPLED, _MOST_SHARE = 20, 3, 0.1  # of a minority. A commoner level is blamed only as a misfit.


class TableView(Protocol):
    def surprise(self, rows: TableCells) -> Array: ...

    def blame(self, rows: TableCells) -> list[Suspect]: ...

    @property
    def lessons(self) -> Sequence[str]:
        """What was learnt, for the notes: "Amount is judged within VendorNum"."""


@stored("table views")
@dataclass(frozen=True)
class TableViews:
    views: tuple[TableView, ...] = ()
    least_discounted: float = 3.0  # Blame is dear, and a lower score flags no row.
    minorities: dict[str, Array] = field(default_factory=dict)  # for some columns, the hashes of small, proper levels

    @classmethod
    def fit(cls, table: WholeTable, rng: np.random.Generator) -> "TableViews":
        """A view gives None where a table offers it nothing to learn."""
        spelt = spelling.fit(table, rng)
        views = spelt, dependency.fit(table, rng, spelt), context.fit(table, rng)
        return cls(tuple(view for view in views if view is not None), minorities=_minorities(table))

    @property
    def lessons(self) -> list[str]:
        return [lesson for view in self.views for lesson in view.lessons]

    def score(self, rows: TableCells, scores: Array, shares_of: Callable[[Array], Array]) -> Array:
        """`scores` are those of the rows' points. `shares_of(some_rows)` divides them among the scored columns.

        Points are judged against whole columns, so a high score loses the share of the cells that context excuses,
        and of one level that is rare but recurs. Several such levels in a row are still strange.
        """
        high = np.flatnonzero(scores > self.least_discounted)
        if (self._context or self.minorities) and len(high):
            cells, none = rows.take(high), np.zeros(len(high), bool)
            minorities = {name: np.isin(cells.keys(name), levels) for name, levels in self.minorities.items()}
            is_excused, is_minority = (
                np.transpose([marks.get(name, none) for name in rows.columns])
                for marks in (self.excused(cells), minorities)
            )
            if (some := (is_excused | is_minority).any(axis=1)).any():
                shares, scores = shares_of(high[some]), scores.copy()
                of_context = (shares * is_excused[some]).sum(axis=1)
                of_level = (shares * (is_minority & ~is_excused)[some]).max(axis=1)
                scores[high[some]] = self._discounted(scores[high[some]], of_context + of_level)
        return np.asarray(np.max([scores, *(view.surprise(rows) for view in self.views)], axis=0))

    def blame(self, rows: TableCells) -> list[Suspect]:
        return [suspect for view in self.views for suspect in view.blame(rows)]

    def excused(self, rows: TableCells) -> dict[str, Array]:
        """For some columns, whether each row's cell is usual for its context, so that no reason should name it."""
        return self._context.excused(rows) if self._context else {}

    def keys_of(self, column: str) -> tuple[str, ...]:
        """The key columns within which a column is judged: ("VendorNum",) for "Amount"."""
        return self._context.keys_of(column) if self._context else ()

    def _discounted(self, scores: Array, shares: Array) -> Array:
        """An excused row is no outlier, but keeps its place among the highest of the others."""
        below_fence = FENCE - (FENCE - self.least_discounted) * self.least_discounted / scores
        return np.asarray(np.maximum(scores * (1 - shares), below_fence))

    @property
    def _context(self) -> context.ContextView | None:
        return next((view for view in self.views if isinstance(view, context.ContextView)), None)


def _minorities(table: WholeTable) -> dict[str, Array]:
    sample, found = table.sample, {}
    fewest = max(_FEWEST_SAMPLED, _FEWEST_ROWS * len(sample) / table.n_rows)
    for name, column in sample.columns.items():
        if column.role in ("category", "boolean"):
            levels, counts = np.unique(sample.keys(name), return_counts=True)
            # Among thousands of small vendors, a small one is nothing special.
            least = min(fewest, max(2, np.quantile(np.repeat(counts, counts), _MOST_SHARE)))
            if len(levels := levels[(levels != 0) & (counts >= least) & (counts <= _MOST_SHARE * len(sample))]):
                found[name] = levels
    return found
