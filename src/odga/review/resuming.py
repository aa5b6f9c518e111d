"""Which files a review takes its earlier verdicts from, and which one it adds to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from odga.atomic import check_writable
from odga.errors import InputError
from odga.pipeline.passes import ScoredInput
from odga.pipeline.verdicts import VerdictSheet, read_verdicts
from odga.read import check_readable
from odga.read.addresses import parse_address
from odga.review.candidates import Candidates, no_results
from odga.review.journal import Journal
from odga.review.queue import Queue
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
            check_outputs({} if save is None else {"--save": save}, [*inputs, given])
        else:
            check_outputs({"--verdicts": given or _beside(inputs)} | ({} if save is None else {"--save": save}), inputs)
        return cls(inputs, given, sheet)

    def resume(self, scored: ScoredInput) -> tuple[Queue, tuple[str, ...]]:
        """Also gives the notes on the run."""
        columns, sheets = no_results(scored), [self.sheet]
        # A sheet with rows that have no verdict is the user's own, and is only read.
        is_journal = self.sheet is None or len(self.sheet.rows) == self.sheet.table.n_rows
        if not (self.given and is_journal and (journal := Journal(self.given, columns)).can_grow):
            journal = Journal(_beside(self.inputs), columns)
            if not journal.can_grow:
                raise InputError(
                    f"{journal.path} has other columns than this review writes. "
                    "Rename it, and give the new name to --verdicts."
                )
            sheets.append(_sheet(str(journal.path)))
        check_writable(journal.path, self.inputs)
        model, survey = scored.model, scored.survey
        for sheet in filter(None, sheets):
            model, survey = sheet.teach(model, scored.batches, survey)
        return Queue(model, Candidates.choose(scored, model), journal), survey.notes


def _beside(inputs: Sequence[str]) -> str:
    if not (Path(inputs[0]).is_file() or Path(inputs[0]).is_dir()):
        if not parse_address(inputs[0]):
            check_readable(inputs[0])
        raise InputError("Name a new file for the verdicts, such as --verdicts verdicts.csv.")
    return f"{Path(inputs[0])}.verdicts.csv"


def _sheet(path: str) -> VerdictSheet | None:
    return read_verdicts(path) if Path(path).exists() and Path(path).stat().st_size else None
