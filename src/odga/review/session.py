"""A review under way: what the user has decided, what comes next, and the steps that can be undone."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from odga.cells.suspects import CellKind
from odga.detectors.model import Model
from odga.findings.causes import STRANGE, Causes
from odga.kernels.chunks import serial_blas
from odga.kernels.matrix import Array
from odga.pipeline.tables import RESULT_COLUMNS
from odga.pipeline.verdicts import FINE, KIND_IS_FINE, OUTLIER
from odga.review.candidates import Candidates
from odga.review.journal import CELL, NO_DECISIONS, Journal, verdict_lines
from odga.rules.file import with_fine_values

MOST_UNDONE = 100
MOST_TAUGHT = 1000  # rows of one decision, since a model holds only so many verdicts
JUDGED = "Your verdicts on rows"  # the title of a list that is shown like a finding
ACCEPTED = pl.col("is_accepted")
_IS_STRANGE = pl.col("kind") == STRANGE
_OF_CELLS = pl.col("confidence").is_not_null()  # The rest, such as duplicates and gaps, have no part in the scores.


@dataclass(frozen=True)
class State:
    candidates: Candidates
    model: Model
    sheet: pl.DataFrame  # the lines of the verdicts file
    decisions: pl.DataFrame
    rules: str  # the text of the rules file
    skips: Array  # how often each candidate was put off
    scores: Array  # of the candidates
    verdicts: pl.DataFrame  # of the candidates that have one: row and is_outlier

    def with_model(self, model: Model) -> "State":
        with serial_blas():
            scores, verdicts = self.candidates.scores(model), self.candidates.verdicts(model)
        return replace(self, model=model, scores=scores, verdicts=verdicts)

    @property
    def entries(self) -> pl.DataFrame:
        """Those of the findings and of `JUDGED`, with the `new` value, and whether each `is_accepted`, if decided."""
        judged = self.verdicts.select("row", title=pl.lit(JUDGED), kind=pl.lit(STRANGE), is_sure=False)
        entries = pl.concat([self.candidates.entries, judged], how="diagonal")
        entries = entries.join(self.decisions, CELL, "left", nulls_equal=True, maintain_order="left")
        entries = entries.join(self.verdicts, "row", "left", maintain_order="left")
        is_accepted = pl.coalesce(pl.when(_IS_STRANGE).then("is_outlier"), ACCEPTED)
        return entries.with_columns(new=pl.coalesce("new", "suggestion"), is_accepted=is_accepted)

    @cached_property
    def outcomes(self) -> pl.DataFrame:
        """The rows that are dealt with, and whether each `is_outlier`: by its verdict, or else by its cells."""
        by_row = self.entries.filter(_IS_STRANGE | _OF_CELLS).group_by("row")
        return by_row.agg(pl.col("is_outlier").first().fill_null(ACCEPTED.any(ignore_nulls=False))).drop_nulls()

    @property
    def waiting(self) -> Array:
        return np.flatnonzero(~np.isin(self.candidates.rows, self.outcomes["row"]))


class Session:
    def __init__(self, model: Model, candidates: Candidates, journal: Journal, sheet: pl.DataFrame) -> None:
        self.candidates, self.journal = candidates, journal
        none = np.zeros(len(candidates.rows), np.int64)
        kept = sheet, journal.decisions(), journal.rules()
        self.state = State(candidates, model, *kept, none, none, pl.DataFrame()).with_model(model)
        self.findings = Causes.of(candidates.entries).findings
        self.earlier: deque[State] = deque(maxlen=MOST_UNDONE)
        self.step = 0  # It never goes back, so it tells whether a page still shows the present state.

    @property
    def current(self) -> int | None:
        """The strangest candidate that waits. One that was skipped does so until all others have had a turn."""
        waiting, skips = self.state.waiting, self.state.skips
        if not len(waiting):
            return None
        turn = waiting[skips[waiting] == skips[waiting].min()]
        return int(turn[np.argmax(self.state.scores[turn])])

    def decide(self, entries: pl.DataFrame, is_accepted: bool, typed: str | None = None, is_kind: bool = False) -> None:
        """On some of `State.entries`. `typed` replaces their suggestions. `is_kind`: they are a whole finding."""
        self._move_on(self._decided(entries, is_accepted, typed, is_kind))

    def allow(self, entries: pl.DataFrame) -> None:
        """Reject these cells, and keep their values as fine in the rules."""
        rules = self.state.rules
        # One blank that is fine does not undo the rule that there are none.
        is_demanded = (pl.col("kind") == CellKind.RULE.value) & (pl.col("value").fill_null("") == "")
        for column, values in entries.filter(_OF_CELLS & ~is_demanded).group_by("column").agg("value").iter_rows():
            rules = with_fine_values(rules, column, values)
        self._move_on(replace(self._decided(entries, False, None, False), rules=rules))

    def judge(self, place: int, verdict: str) -> None:
        self._move_on(self._judged(self.state, np.array([place]), verdict))

    def skip(self, place: int) -> None:
        self._move_on(replace(self.state, skips=self.state.skips + (np.arange(len(self.state.skips)) == place)))

    def undo(self) -> None:
        if self.earlier:
            self._keep(self.earlier[-1])
            self.earlier.pop()

    def _decided(self, entries: pl.DataFrame, is_accepted: bool, typed: str | None, is_kind: bool) -> State:
        """A row also gets a verdict if it is strange as a whole, or once all its suspect cells are rejected."""
        made = entries.with_columns(is_accepted=is_accepted, new="new" if typed is None else pl.lit(typed))
        decisions = pl.concat([self.state.decisions, made.filter(pl.col("title") != JUDGED)[NO_DECISIONS.columns]])
        state = replace(self.state, decisions=decisions.unique(CELL, keep="last", maintain_order=True))
        if is_accepted:
            settles = pl.col("new").is_null() | pl.col("is_outlier").eq_missing(False)
        else:
            settles = ~pl.col("row").is_in(state.entries.filter(_OF_CELLS, ACCEPTED.ne_missing(False))["row"].implode())
        flagged = self.candidates.rows[self.candidates.results[RESULT_COLUMNS[2]].to_numpy()]
        is_whole = _IS_STRANGE | (_OF_CELLS & settles & pl.col("row").is_in(flagged))
        places = np.flatnonzero(np.isin(self.candidates.rows, made.filter(is_whole)["row"]))
        places = places[:: len(places) // MOST_TAUGHT + 1]
        return self._judged(state, places, OUTLIER if is_accepted else KIND_IS_FINE if is_kind else FINE)

    def _judged(self, state: State, places: Array, verdict: str) -> State:
        if not len(places):
            return state
        given = (np.full(len(places), verdict == word) for word in (OUTLIER, KIND_IS_FINE))
        model = state.model.reviewed(self.candidates.table.data[places], *given)
        lines = verdict_lines(self.candidates.results[places], [verdict] * len(places))
        return replace(state, sheet=pl.concat([state.sheet, lines], how="diagonal")).with_model(model)

    def _move_on(self, state: State) -> None:
        before = self.state
        self._keep(state)
        self.earlier.append(before)

    def _keep(self, state: State) -> None:
        """If this fails, neither the files nor the session have changed."""
        if state.sheet is not self.state.sheet or state.decisions is not self.state.decisions:
            self.journal.keep(state.sheet, state.decisions, state.rules)
        self.state, self.step = state, self.step + 1
