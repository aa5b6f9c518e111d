"""From the judge's chances to surprises, on the scale of the scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from odga.cells.conclusions import kinds_of
from odga.cells.first_chances import WORTH_A_LOOK
from odga.cells.judging import Judged
from odga.cells.scale import FEW_ROWS
from odga.cells.suspects import SUSPECT, CellKind
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE

LISTED = FENCE - 1 / 2  # the least score of a row with a suspect cell
_UNSURE_SHARE = 0.01  # Only so many of the fitted rows are flagged at less than sure odds.
_WRITTEN_OTHERWISE = {CellKind.UNREADABLE: CellKind.FORMAT, CellKind.PATTERN: CellKind.FORMAT}


@stored("flagging")
@dataclass(frozen=True)
class Flagging:
    n_rows: int = 1  # of the sample
    causes: dict[str, dict[str, int]] = field(default_factory=dict)  # by column and kind: the sample's doubtful cells
    least_odds: float = 0.15  # of a wrong cell. A row is worth a look long before that is likely.
    bar: float = 0.15  # In a messy table, where such rows are many, it takes these odds.
    sure_odds: float = 4.0  # flag a row however many others have them
    most_odds: float = 12.0  # Surer cells hardly rank higher, so that a sure cause that recurs yields to a lone one.
    sharing: float = 1.5  # the power of a cause's pairs of cells by which their odds are divided
    widespread: float = 0.15  # of a column. A cause that covers more is how the table is, and flags no row.
    rise_below: float = 0.1  # the power of the odds below the fence: any doubt of a cell outranks most rows' points
    doubt_weight: float = 0.0  # Odds of its inverse take a row halfway from the score of its point to the fence.
    sure_causes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Most of their cells have sure odds.

    @classmethod
    def fit(cls, columns: Sequence[Judged], n_rows: int, is_matrix: bool) -> "Flagging":
        """In a table of numbers that no formula ties, the points lead, and only listed cells flag a row."""
        plain = cls(n_rows, doubt_weight=300.0)
        if is_matrix:
            plain = cls(n_rows, least_odds=1.0, rise_below=0.5, doubt_weight=60.0)
        causes = {
            each.hearing.column: Counter(_causes_of(each)[(each.odds > plain.least_odds) | (each.wrong >= SUSPECT)])
            for each in columns
        }
        sure = {each.hearing.column: Counter(_causes_of(each)[each.odds > plain.sure_odds]) for each in columns}
        plain = replace(
            plain,
            causes={name: dict(counts) for name, counts in causes.items() if counts},
            sure_causes={
                name: tuple(cause for cause, n in counts.items() if 2 * n > max(causes[name][cause], 2 * FEW_ROWS))
                for name, counts in sure.items()
            },
        )
        odds = plain.row_odds(columns, n_rows + 2 * FEW_ROWS)
        last = -np.sort(-odds)[max(int(_UNSURE_SHARE * n_rows), 2 * FEW_ROWS)]
        return replace(plain, bar=float(np.clip(last, plain.least_odds, cls.sure_odds)))

    @property
    def least_listed(self) -> float:
        """Only rows that score above this hold suspect cells."""
        counts = (count for kinds in self.causes.values() for count in kinds.values())
        return LISTED - 1e-9 if self.bar > SUSPECT or max(counts, default=0) > 2 else FENCE

    def row_odds(self, columns: Sequence[Judged], n_rows: int) -> Array:
        odds = np.zeros(n_rows)
        for each in columns:
            odds[each.rows] += self._shared_odds(each.odds, self._recurrences(each))
        return odds

    def raised(self, scores: Array, odds: Array) -> Array:
        """A strange point and a doubtful cell together outrank either, but flag no row."""
        doubts = self.doubt_weight * np.maximum(odds - WORTH_A_LOOK, 0)
        return np.asarray(scores + np.maximum(FENCE - scores, 0) * doubts / (1 + doubts))

    def surprises(self, columns: Sequence[Judged], n_rows: int) -> Iterator[tuple[Array, Array]]:
        """For each column: its cells' surprises, and whether each has a cause that recurs."""
        counts, (sums, tops) = list(map(self._recurrences, columns)), np.zeros((2, n_rows))
        shared = [self._shared_odds(each.odds, own) for each, own in zip(columns, counts, strict=True)]
        for each, own in zip(columns, shared, strict=True):
            sums[each.rows] += own
            tops[each.rows] = np.maximum(tops[each.rows], own)
        for each, own, count in zip(columns, shared, counts, strict=True):
            # A row's leading cells get all its doubt: of two that contradict each other, one is wrong.
            odds = np.where(3 * own >= tops[each.rows], sums[each.rows], own)
            times = np.where(odds > self.bar, np.sqrt(odds / self.least_odds), (odds / self.bar) ** self.rise_below)
            is_sure = self._is_sure(each, count) & ~self._is_widespread(count)
            least = np.where(is_sure, FENCE + each.wrong, LISTED * (each.wrong >= SUSPECT))
            yield np.maximum(FENCE * times, least), count > FEW_ROWS

    def _is_sure(self, column: Judged, counts: Array) -> Array:
        """A listed cell flags its row, however messy the table, if its cause is beyond doubt or hardly recurs."""
        causes = self.sure_causes.get(column.hearing.column)
        has_sure_cause = np.isin(_causes_of(column), causes) if causes else False
        is_enough = (has_sure_cause | (counts <= 2)) & (column.wrong >= SUSPECT)
        return np.asarray((column.odds > self.sure_odds) | is_enough)

    def _recurrences(self, column: Judged) -> Array:
        """For each cell: how many of the sample's have the same cause."""
        counts = self.causes.get(column.hearing.column, {})
        return np.array([counts.get(cause, 0) for cause in _causes_of(column)] if counts else 0 * column.rows)

    def _shared_odds(self, odds: Array, counts: Array) -> Array:
        """One cause is not many surprises. A few cells still flag their rows, and many outrank those hardly doubted."""
        shared = odds / (1 + odds / self.most_odds) / np.maximum(counts / 2, 1) ** self.sharing
        shared = np.maximum(shared, np.minimum(odds, self.least_odds * np.where(counts > FEW_ROWS, 1 / 2, 2)))
        return np.asarray(shared * ~self._is_widespread(counts))

    def _is_widespread(self, counts: Array) -> Array:
        return np.asarray(counts > max(self.widespread * self.n_rows, FEW_ROWS))


def _causes_of(column: Judged) -> Array:
    return np.array([_WRITTEN_OTHERWISE.get(kind, kind).name for kind in kinds_of(column)], object)
