"""A review under way: which row comes next, and the steps that can be undone."""

from collections import deque
from typing import NamedTuple

import numpy as np

from odga.detectors.model import Model
from odga.kernels.chunks import serial_blas
from odga.kernels.matrix import Array
from odga.review.candidates import Candidates
from odga.review.journal import Journal

MOST_UNDONE = 100


class State(NamedTuple):
    model: Model
    scores: Array  # of the candidates, as are the next two
    has_verdict: Array
    skips: Array  # how often each was put off
    appended: range | None = None  # the journal's bytes for the verdict that led here


class Queue:
    def __init__(self, model: Model, candidates: Candidates, journal: Journal) -> None:
        self.candidates, self.journal = candidates, journal
        self.state = self._state(model, np.zeros(len(candidates.rows), np.int64))
        self.earlier: deque[State] = deque(maxlen=MOST_UNDONE)
        self.step = 0  # It never goes back, so it tells whether a page still shows the current row.

    @property
    def current(self) -> int | None:
        """The strangest candidate without a verdict. One that was skipped waits until all others have had a turn."""
        waiting = np.flatnonzero(~self.state.has_verdict)
        if not len(waiting):
            return None
        turn = waiting[self.state.skips[waiting] == self.state.skips[waiting].min()]
        return int(turn[np.argmax(self.state.scores[turn])])

    @property
    def flagged(self) -> Array:
        """The candidates that are flagged and have no verdict."""
        return np.flatnonzero(~self.state.has_verdict & (self.state.scores > self.state.model.threshold))

    def group_of(self, place: int) -> Array:
        """The flagged candidates without a verdict that are strange in the same way, the strangest first."""
        patterns, flagged = self.candidates.patterns, self.flagged
        others = flagged[patterns[flagged] == patterns[place]] if patterns[place] else flagged[:0]
        others = others[(others != place) & (self.state.skips[others] <= self.state.skips[place])]
        return np.append(place, others[np.argsort(-self.state.scores[others], kind="stable")])

    def judge(self, places: Array, is_outlier: bool) -> None:
        """If this fails, neither the journal nor the queue has changed."""
        model = self.state.model.reviewed(self.candidates.table.data[places], np.full(len(places), is_outlier))
        state = self._state(model, self.state.skips)
        self._move_on(state._replace(appended=self.journal.append(self.candidates.results[places], is_outlier)))

    def skip(self, place: int) -> None:
        skips = self.state.skips.copy()
        skips[place] += 1
        self._move_on(self.state._replace(skips=skips, appended=None))

    def undo(self) -> None:
        if not self.earlier:
            return
        if self.state.appended is not None:
            self.journal.take_back(self.state.appended)
        self.state, self.step = self.earlier.pop(), self.step + 1

    def _move_on(self, state: State) -> None:
        self.earlier.append(self.state)
        self.state, self.step = state, self.step + 1

    def _state(self, model: Model, skips: Array) -> State:
        with serial_blas():
            return State(model, self.candidates.scores(model), self.candidates.have_verdicts(model), skips)
