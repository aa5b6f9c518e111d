"""Which files a review takes its earlier verdicts from, and which one it adds to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from odga.atomic import check_writable, claimed
from odga.encode.names import by_loose_name
from odga.errors import InputError
from odga.parsing.text import fold
from odga.pipeline.passes import ScoredInput
from odga.pipeline.verdicts import VerdictSheet, read_verdicts
from odga.read import check_readable
from odga.read.addresses import parse_address
from odga.review.candidates import Candidates, no_results
from odga.review.journal import CELL, Journal, verdict_lines
from odga.review.session import Session
from odga.wording import counted
from odga.write.outputs import check_outputs


@dataclass(frozen=True)
class VerdictFiles:
    inputs: Sequence[str]
    given: str | None
    sheet: VerdictSheet | None  # what `given` holds so far

    @classmethod
    def read(cls, inputs: Sequence[str], given: str | None, save: str | None) -> "VerdictFiles":
        """Before the long work. The model to `save` may replace the one that was loaded, but no other file in use."""
        sheet = None if given is None else _sheet(given)
        if given is not None and sheet is None and not given.lower().endswith(".csv"):
            raise InputError(f"{given} does not exist. Name an earlier output, or a new file that ends in .csv.")
        if given is not None and sheet is not None:
            check_outputs({"--save": save}, [*inputs, given])
        else:
            check_outputs({"--verdicts": given or _beside(inputs), "--save": save}, inputs)
        return cls(inputs, given, sheet)

    @contextmanager
    def resume(self, scored: ScoredInput, rules: str | None) -> Iterator[tuple[Session, list[str]]]:
        """Also gives the notes on the run."""
        lines = verdict_lines(no_results(scored), [])
        # A sheet with rows that have no verdict is the user's own, and is only read.
        is_own = self.sheet and not (len(self.sheet.rows) == self.sheet.table.n_rows and _can_grow(self.sheet, lines))
        path = self.given if self.given and not is_own else _beside(self.inputs)
        check_writable(path, self.inputs)
        with claimed(path, f"Another review is adding to {path}. Go on in its page, or finish it first."):
            journal, kept, model, survey = Journal(path, rules), _sheet(path), scored.model, scored.survey
            if kept and not _can_grow(kept, lines):
                raise InputError(
                    f"{path} has other columns than this review writes. Rename it, and give the new name to --verdicts."
                )
            for sheet in filter(None, [self.sheet if is_own and path != self.given else None, kept]):
                model, survey = sheet.teach(model, survey)
            if kept:
                earlier, names = kept.as_spelt_in(model, survey), by_loose_name(lines.columns)
                lines = pl.concat([lines, earlier.rename(lambda name: names.get(fold(name), name))], how="diagonal")
            session = Session(model, Candidates.choose(scored, model, journal.decisions()), journal, lines)
            lapsed = session.state.decisions.join(session.candidates.entries, CELL, "anti", nulls_equal=True)
            note = f"Left out {counted(len(lapsed), 'decision')} on cells that have changed, or are no longer suspect."
            yield session, [*survey.notes, *[note] * bool(len(lapsed))]


def _can_grow(sheet: VerdictSheet, lines: pl.DataFrame) -> bool:
    """A spreadsheet may have saved it in its own way, and with more columns."""
    is_csv = sheet.table.name.lower().endswith(".csv")
    return is_csv and set(map(fold, lines.columns)) <= set(map(fold, sheet.frame.columns))


def _beside(inputs: Sequence[str]) -> str:
    if not (Path(inputs[0]).is_file() or Path(inputs[0]).is_dir()):
        if not parse_address(inputs[0]):
            check_readable(inputs[0])
        raise InputError("Name a new file for the verdicts, such as --verdicts verdicts.csv.")
    return f"{Path(inputs[0])}.verdicts.csv"


def _sheet(path: str) -> VerdictSheet | None:
    return read_verdicts(path) if Path(path).exists() and Path(path).stat().st_size else None
