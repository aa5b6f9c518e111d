"""The verdicts that a model holds, and the promises that bound what is learnt from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from odga.errors import InputError
from odga.kernels.chunks import serial_blas
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.verdicts.excuses import Excuse, excused, excuses_of
from odga.verdicts.kernel import Kernel
from odga.verdicts.learner import Learner
from odga.verdicts.scored import Fitted, Scored
from odga.verdicts.traits import Traits, point_hashes, row_hashes

MOST_VERDICTS = 5000
_NOTABLE_FACTOR = 1.5


@stored("judged rows")
@dataclass(frozen=True)
class JudgedRows:
    """Rows with a verdict, the oldest first."""

    traits: Traits
    is_outlier: Array
    is_by_table: Array  # whether a view of tables flags it
    hashes: Array  # two for each row: of its point, and of all of it
    excuses: tuple[Excuse | None, ...]  # None for an outlier

    @classmethod
    def of(cls, rows: Scored, is_outlier: Array, is_of_kind: Array, model: Fitted) -> "JudgedRows":
        fine = np.flatnonzero(~is_outlier)
        excuses = iter(excuses_of(rows.take(fine), is_of_kind[fine], model) if len(fine) else ())
        hashes = np.column_stack([point_hashes(rows.points), row_hashes(rows)])
        own_excuses = tuple(None if real else next(excuses) for real in is_outlier)
        return cls(Traits.of(rows, model), is_outlier, _is_flagged_by_cells(rows, model), hashes, own_excuses)

    @classmethod
    def latest(cls, parts: Sequence["JudgedRows"]) -> "JudgedRows":
        """Of several verdicts on the same row, the last."""
        hashes, excuses = np.vstack([part.hashes for part in parts]), [one for part in parts for one in part.excuses]
        kept = np.sort(len(hashes) - 1 - np.unique(hashes[::-1, 1], return_index=True)[1])
        traits = Traits.joined([part.traits for part in parts])
        is_outlier, is_by_table = np.hstack([[part.is_outlier, part.is_by_table] for part in parts])[:, kept]
        return cls(traits[kept], is_outlier, is_by_table, hashes[kept], tuple(excuses[place] for place in kept))

    def own_verdicts(self, rows: Scored) -> tuple[Array, Array]:
        """Which of the rows were themselves confirmed, and which dismissed."""
        confirmed, dismissed = np.zeros((2, len(rows.scores)), bool)
        rows = rows._replace(points=rows.whole or rows.points)
        alike = np.flatnonzero(np.isin(point_hashes(rows.points), self.hashes[:, 0]))
        if len(alike):
            hashes = row_hashes(rows.take(alike))
            confirmed[alike] = np.isin(hashes, self.hashes[self.is_outlier, 1])
            dismissed[alike] = np.isin(hashes, self.hashes[~self.is_outlier, 1])
        return confirmed, dismissed


@stored("verdicts")
@dataclass(frozen=True)
class Verdicts:
    judged: JudgedRows
    learner: Learner
    # The chance that a row needs to become flagged. Only dismissals show where a likeness ends, so it starts higher.
    flagging_chance: float = 0.4
    early_margin: float = 0.4
    dismissals_to_halve_it: float = 4.0
    narrow_flag: float = 1.5  # times the threshold. A stronger flag goes only with the dismissal of a like row.

    def __len__(self) -> int:
        return len(self.judged.is_outlier)

    def adjusted(self, rows: Scored, model: Fitted) -> Array:
        """The rows' scores after the verdicts. The learner orders the rows, and the promises settle their flags."""
        traits, threshold = Traits.of(rows, model), model.threshold
        scores = self.learner.scores(traits)
        was_flagged = rows.scores > threshold
        is_likely = (self.learner.chances(scores) > self._needed_chance) & self.judged.is_outlier.any()
        is_flagged = was_flagged | (is_likely & (scores > threshold))

        doubtful = np.flatnonzero(was_flagged & ~(is_likely & (scores > rows.scores)))
        if len(doubtful) and self._excuses:
            is_flagged[doubtful] = ~excused(
                rows.take(doubtful), traits[doubtful], self._excuses, self._dismissed, model
            )
            # Dismissals of one kind say nothing of flags in general.
            if len({excuse.leading_cell for excuse in self._excuses}) > 1:
                is_flagged[self._outweighed(rows, scores, doubtful, model)] = False

        confirmed, dismissed = self.judged.own_verdicts(rows)
        scores[confirmed] = np.maximum(scores, rows.scores)[confirmed]
        scores[dismissed] = np.minimum(scores, rows.scores)[dismissed]
        return _on_their_sides(scores, (is_flagged | confirmed) & ~dismissed, threshold)

    def remarks(self, rows: Scored, model: Fitted) -> list[str]:
        """For each row, how the verdicts moved it, or nothing."""
        before, after = rows.scores, self.adjusted(rows, model)
        crossed = (before > model.threshold) != (after > model.threshold)
        moved = np.abs(np.arcsinh(after) - np.arcsinh(before)) > np.log(_NOTABLE_FACTOR)
        confirmed, dismissed = self.judged.own_verdicts(rows)
        # A flag changes only through a close likeness. A score also moves with the trust in scores as a whole.
        remarks = {
            "Your verdict on this row: outlier": confirmed,
            "Your verdict on this row: fine": dismissed,
            "Raised by your verdicts: it is like rows marked as outliers": crossed & (after > before),
            "Lowered by your verdicts: it is like rows marked as fine": crossed,
            "Raised by your verdicts on other rows": moved & (after > before),
            "Lowered by your verdicts on other rows": moved,
        }
        return list(np.select(list(remarks.values()), list(remarks), "").tolist())

    def _outweighed(self, rows: Scored, scores: Array, flagged: Array, model: Fitted) -> Array:
        """Those that were only just flagged, by their points, and that the verdicts have taken below the threshold."""
        is_narrow = rows.scores[flagged] <= self.narrow_flag * model.threshold
        fallen = flagged[is_narrow & (scores[flagged] < model.threshold)]
        return np.asarray(fallen[~_is_flagged_by_cells(rows.take(fallen), model)]) if len(fallen) else fallen

    @property
    def _needed_chance(self) -> float:
        return self.flagging_chance + self.early_margin / (1 + len(self._excuses) / self.dismissals_to_halve_it)

    @cached_property
    def _excuses(self) -> list[Excuse]:
        return [excuse for excuse in self.judged.excuses if excuse]

    @cached_property
    def _dismissed(self) -> Traits:
        return self.judged.traits[~self.judged.is_outlier]


def learn(
    earlier: Verdicts | None, chunks: Iterable[Scored], is_outlier: Any, is_of_kind: Array | None, model: Fitted
) -> Verdicts | None:
    """The earlier verdicts, and one more for each row of the chunks."""
    given, parts, start = _checked(is_outlier), [earlier.judged] if earlier else [], 0
    check_count(len(given))
    is_of_kind = np.zeros(len(given), bool) if is_of_kind is None else is_of_kind
    with serial_blas():
        for chunk in chunks:
            if len(chunk.scores) and start + len(chunk.scores) <= len(given):
                own = slice(start, start + len(chunk.scores))
                parts.append(JudgedRows.of(chunk, given[own], is_of_kind[own], model))
            start += len(chunk.scores)
        if start != len(given):
            raise InputError(f"X has {start:,} rows, but is_outlier has {len(given):,} verdicts.")
        if not start:
            return earlier
        judged = JudgedRows.latest(parts)
        check_count(len(judged.is_outlier))
        kernel = earlier.learner.kernel if earlier else Kernel.fit(model.references.cells)
        return Verdicts(judged, Learner.fit(kernel, judged.traits, judged.is_outlier, judged.is_by_table))


def check_count(n_verdicts: int) -> None:
    if n_verdicts > MOST_VERDICTS:
        raise InputError(
            f"That makes {n_verdicts:,} verdicts, and a model holds at most {MOST_VERDICTS:,}. "
            "With so many, train a classifier on them."
        )


def _checked(is_outlier: Any) -> Array:
    given = np.atleast_1d(np.asarray(is_outlier))
    values = given.tolist()
    if given.ndim > 1 or not all(isinstance(value, int | float | np.bool_) and value in (0, 1) for value in values):
        raise InputError(
            "is_outlier must hold one verdict for each row: True or 1 for an outlier, and False or 0 for a row that "
            "is fine. For labels like those of predict, pass labels == -1."
        )
    return given.astype(bool)


def _is_flagged_by_cells(rows: Scored, model: Fitted) -> Array:
    suspects = [] if rows.table is None else model.table_views.blame(rows.table)
    return np.isin(np.arange(len(rows.scores)), [each.row for each in suspects if each.surprise > model.threshold])


def _on_their_sides(scores: Array, is_flagged: Array, threshold: float) -> Array:
    """Squeeze the scores that lie on the wrong side of the threshold into a thin band beside it, in their order."""
    side, band = np.where(is_flagged, 1, -1), 0.02 * max(abs(threshold), 1)
    margin = side * (scores - threshold)
    squeezed = threshold + side * band / (1 + np.log1p(np.maximum(band - margin, 0)))
    return np.where(margin < band, squeezed, scores)
