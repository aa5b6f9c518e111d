"""From the blame of each row to its diagnosis."""

from dataclasses import dataclass

import numpy as np

from odga.encode.encoder import Rows
from odga.encode.points import Points
from odga.explain.blame import Blame, Scorer
from odga.explain.cell_clues import Witness, cell_clue
from odga.explain.clues import Clue, Comparison, Diagnosis
from odga.explain.describer import CellTexts, Describer
from odga.explain.references import References
from odga.explain.word_clues import word_clue
from odga.kernels.matrix import Array, Matrix, row_entries, sparse

_FEWEST_CLUES = 5
_SUSPECT_SHARE = 0.2
_MOST_COMPARISONS = 40


@dataclass(frozen=True)
class Examiner:
    describer: Describer
    references: References
    scorer: Scorer

    def diagnose(self, rows: Rows, features: Matrix, top: int, compare: bool) -> list[Diagnosis]:
        """`features` are those of `rows`. Each diagnosis has at least `top` clues, if so many cells have a share."""
        points = self.describer.encoder.space.transform(features)
        entries, texts = sparse(features), self.describer.texts(rows)
        diagnoses = []
        blame = self.scorer.blame(points)
        for row in range(len(points)):
            indices, values = row_entries(entries, row)
            own = dict(zip(indices.tolist(), values.tolist(), strict=True))
            diagnoses.append(self._diagnosis(points, row, blame, own, texts, max(top, _FEWEST_CLUES), compare))
        return diagnoses

    def _diagnosis(
        self, points: Points, row: int, blame: Blame, own: dict[int, float], texts: CellTexts, top: int, compare: bool
    ) -> Diagnosis:
        columns, column_shares = self._column_shares(points, row, blame)
        words, word_shares, child = self._word_shares(points, row, blame)
        shares = np.append(column_shares, word_shares)
        order = np.argsort(-shares, kind="stable")[:top]
        order, shares = order[shares[order] > 0], shares / max(shares.sum(), 1e-300)

        suspects = columns[column_shares >= _SUSPECT_SHARE * column_shares.max(initial=0)] if len(order) else columns
        ignored = (self.describer.cell_columns[:, None] == suspects[:: max(1, len(suspects) // 64)]).any(axis=1)
        if points.gaps is not None:
            ignored |= points.gaps[row]
        similar = self.references.similar(points.cells[row], ignored)
        witness = Witness(
            own,
            texts,
            row,
            points.cells[row],
            similar,
            self.references.cells,
            None if blame.band is None else blame.band[:, row],
        )
        scale = self.describer.encoder.space.cells

        def clue(place: int) -> Clue:
            if scale is not None and place < len(columns):
                return cell_clue(self.describer, scale, witness, int(columns[place]), float(shares[place]))
            word, usual = int(words[place - len(columns)]), float(child[place - len(columns)])
            return word_clue(self.describer, word, own.get(word, 0.0), usual, float(shares[place]), texts, row)

        clues = tuple(clue(place) for place in order.tolist())
        if not compare:
            return Diagnosis(clues)
        others = np.setdiff1d(self.describer.cell_columns, columns[order[order < len(columns)]])[:_MOST_COMPARISONS]
        rest = [cell_clue(self.describer, scale, witness, int(column), 0.0) for column in others] if scale else []
        return Diagnosis(clues, tuple(map(_comparison, [*clues, *rest][:_MOST_COMPARISONS])))

    def _column_shares(self, points: Points, row: int, blame: Blame) -> tuple[Array, Array]:
        if blame.by_words[row] or not blame.cells.shape[1]:
            return np.empty(0, np.int64), np.empty(0)
        features, amounts = row_entries(points.surprises, row)
        surprising = self.describer.first_features(self.describer.encoder.space.unscaled_features(features))
        columns, places = np.unique(np.append(self.describer.cell_columns, surprising), return_inverse=True)
        return columns, np.bincount(places, np.append(blame.cells[row], np.square(amounts)))

    def _word_shares(self, points: Points, row: int, blame: Blame) -> tuple[Array, Array, Array]:
        """Features, their shares, and their counts in the closest child."""
        weights = self.describer.encoder.space.words
        if (
            blame.words is None
            or points.words is None
            or weights is None
            or (blame.by_cells is not None and blame.by_cells[row])
        ):
            return np.empty(0, np.int64), np.empty(0), np.empty(0)
        known, shares = row_entries(blame.words, row)
        rare, amounts = row_entries(points.words.rare, row)
        child = np.zeros(len(known)) if blame.child is None else blame.child[[row]].toarray()[0, known]
        counts = weights.counts(child * points.words.length[row], known)
        return (
            np.append(weights.known.columns[known], rare),
            np.append(shares, np.square(amounts)),
            np.append(counts, np.zeros(len(rare))),
        )


def _comparison(clue: Clue) -> Comparison:
    numbers = (clue.numbers[0], *clue.ends) if clue.numbers and clue.ends else None
    finite = numbers if numbers and np.isfinite(numbers).all() else None
    return Comparison(clue.name, clue.value, clue.similar, finite, clue.share if clue.telling else 0.0)
