"""Scoring under a user's rules."""

from functools import cached_property

import numpy as np

from odga.cells.suspects import CellKind
from odga.detectors.scoring import Scoring
from odga.findings.clues import Diagnosis
from odga.kernels.matrix import Array
from odga.rules.views import RuledViews

BREACH_SCORE = 100.0  # far above any automatic threshold


class RuledScoring(Scoring):
    """Of a model whose `table_views` are `RuledViews`. A breach flags its row, whatever the verdicts say."""

    def scores(self) -> Array:
        return with_breaches(super().scores(), self._is_broken, self.model.threshold)

    def may_list(self, floor: float) -> Array:
        return np.asarray(super().may_list(floor) | self._is_broken)

    @cached_property
    def _is_broken(self) -> Array:
        views = self.model.table_views
        assert isinstance(views, RuledViews)
        assert self.table is not None
        return views.rules.is_broken(self.table)


def with_breaches(scores: Array, is_broken: Array, threshold: float) -> Array:
    least = BREACH_SCORE if threshold < BREACH_SCORE else 2 * threshold
    return np.where(is_broken, least + np.maximum(scores, 0), scores)


def breaches_first(diagnosis: Diagnosis) -> Diagnosis:
    return diagnosis._replace(clues=tuple(sorted(diagnosis.clues, key=lambda clue: clue.kind is not CellKind.RULE)))
