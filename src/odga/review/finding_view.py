"""What the page shows of the findings, as the data that `templates/findings.js` takes."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from odga.cells.suspects import CellKind
from odga.findings.causes import STRANGE, Finding
from odga.findings.clues import Diagnosis
from odga.kernels.matrix import Array
from odga.pipeline.judging import diagnoses_of
from odga.pipeline.passes import ScoredInput, rows_at
from odga.pipeline.tables import take
from odga.read import Table
from odga.review.downloads import has_cells
from odga.review.row_view import cells_of
from odga.review.session import ACCEPTED, JUDGED, Session
from odga.wording import joined
from odga.write.differences import contrasted

PAGE = 50
MOST_FINDINGS = 200
_TALLY = {"size": pl.len(), "accepted": ACCEPTED.sum(), "rejected": (~ACCEPTED).sum()}


class Place(NamedTuple):
    """Where the reader is."""

    finding: int
    change: int | None = None  # only the rows with the same change as this row
    changes_from: int = 0
    rows_from: int = 0


def listed_findings(session: Session) -> list[Finding]:
    judged = len(session.state.verdicts)
    return [*session.findings[:MOST_FINDINGS], *[Finding(JUDGED, STRANGE, None, judged)] * bool(judged)]


def finding_list(session: Session) -> list[dict[str, Any]]:
    tallies = session.state.entries.group_by("title").agg(**_TALLY).rows_by_key("title", named=True, unique=True)
    return [
        {"title": found.title, "isList": found.title == JUDGED, **tallies[found.title]}
        for found in listed_findings(session)
    ]


def with_same_change(entries: pl.DataFrame, row: int | None) -> pl.DataFrame:
    if row is None:
        return entries
    own = entries.filter(row=row)
    return entries.join(own, ["value", "suggestion"], "semi", nulls_equal=True, maintain_order="left")


def as_a_whole(entries: pl.DataFrame) -> pl.DataFrame:
    """What a decision on a whole finding is about. Exceptions stay: it is what is open, or else what most had."""
    earlier = entries["is_accepted"]
    return entries.filter(ACCEPTED.is_null() if earlier.has_nulls() else ACCEPTED.eq(2 * earlier.sum() > len(earlier)))


def finding_view(session: Session, scored: ScoredInput, place: Place) -> dict[str, Any]:
    found = listed_findings(session)[place.finding]
    entries = session.state.entries.filter(title=found.title)
    changes = _changes(entries if found.is_of_cells else entries.clear())
    members = with_same_change(entries, place.change)
    if found.kind == STRANGE:
        members = members[np.argsort(-scored.scores[members["row"].to_numpy()], kind="stable")]
    shown_changes, shown = changes.slice(place.changes_from, PAGE), members.slice(place.rows_from, PAGE)
    shown = shown.with_columns(**{name: count.over("row") for name, count in _TALLY.items()})
    numbers = np.union1d(shown_changes["row"], shown["row"])
    table = _rows(scored, numbers)
    diagnoses = session.candidates.diagnoses
    new = np.flatnonzero([number not in diagnoses for number in numbers.tolist()])
    diagnoses.update(zip(numbers[new].tolist(), diagnoses_of(scored.model, take(table, new)), strict=True))
    is_table = isinstance(table.data, pl.DataFrame)
    rows = take(table, np.searchsorted(numbers, shown["row"]))
    blamed = [clue.column for row in shown["row"] for clue in diagnoses[row].main_clues if found.kind == STRANGE]

    def lines(frame: pl.DataFrame) -> list[dict[str, Any]]:
        return [_line(line, found, diagnoses[line["row"]], has_cells(scored)) for line in frame.iter_rows(named=True)]

    return {
        "place": place._asdict(),
        "title": found.title,
        "facts": _facts(found),
        "choices": None if found.title == JUDGED else _choices(found, entries),
        "mayAllow": found.is_of_cells and has_cells(scored),
        "covers": _covers(session, found),
        "page": PAGE,
        "changes": {"total": len(changes), "lines": lines(shown_changes)},
        "rows": {"total": len(members), "lines": lines(shown)},
        "cells": cells_of(scored.model, rows, [found.column] if found.column and is_table else blamed),
    }


def _changes(entries: pl.DataFrame) -> pl.DataFrame:
    """Those that need a look come first: not sure, and the least confident."""
    new = pl.when(pl.col("new").n_unique() == 1).then(pl.col("new").first()).otherwise(pl.col("suggestion").first())
    facts = pl.col("row", "column", "repeats_row").first(), pl.col("is_sure").all(), pl.col("confidence").mean()
    changes = entries.group_by("value", "suggestion").agg(*facts, new=new, **_TALLY)
    return changes.sort("is_sure", pl.col("confidence").round(1), -pl.col("size").cast(pl.Int64), "row")


def _rows(scored: ScoredInput, numbers: Array) -> Table:
    survey = scored.survey
    return take(survey.sample, numbers) if survey.is_whole else rows_at(survey, numbers)


def _line(line: dict[str, Any], found: Finding, diagnosis: Diagnosis, may_type: bool) -> dict[str, Any]:
    value, new, confidence = line["value"], line["new"], line["confidence"]
    if line["repeats_row"] is not None:
        why = f"repeats row {line['repeats_row']:,}"
    elif found.is_of_cells:
        why = next((clue.evidence.clause() for clue in diagnosis.clues if clue.name == found.column), "")
    else:
        why = diagnosis.reason if found.kind == STRANGE else ""
    return {name: line[name] for name in ("row", *_TALLY)} | {
        "value": None if value is None else contrasted(value, new),
        "new": None if new is None else contrasted(new, value),
        "text": (value if new is None else new) if may_type else None,
        "trust": "" if confidence is None else "sure" if line["is_sure"] else f"{min(confidence, 0.99):.0%}",
        "why": why,
    }


def _facts(found: Finding) -> str:
    sure = f", {found.n_sure:,} with a sure suggestion" if found.n_sure else ""
    return f"{found.size}{sure}"


def _choices(found: Finding, entries: pl.DataFrame) -> list[str]:
    """What the keys that accept and reject say."""
    n = len(as_a_whole(entries))
    which = "all" if n == len(entries) else f"the other {n:,}" if entries["is_accepted"].has_nulls() else f"these {n:,}"
    if entries["suggestion"].count():
        return [f"Accept {which}", f"Reject {which}"]
    return [f"Mark {which} as {'outliers' if found.kind == STRANGE else 'wrong'}", f"Mark {which} as fine"]


def _covers(session: Session, found: Finding) -> str:
    """What a dismissal of the whole finding does."""
    if found.kind != STRANGE and not found.is_of_cells:
        return "Your decision is only noted. The corrected file keeps every row."
    if found.title == JUDGED:
        return "Each can be changed here."
    if found.kind == CellKind.RULE:
        return "These rows stay flagged while the rule stands. Type the right values, or keep these as exceptions."
    if any(change.suggestion is not None for change in found.changes):
        return "Accepted changes go into the corrected file. Rejected cells stay as they are, and count as fine."
    keys = session.state.model.table_views.keys_of(found.column or "")
    whose = f" of any {joined(keys)}" if keys else ""
    return (
        f"If they are fine, these rows lose their flag. So do rows{whose} that are strange in the same way and up to "
        "about twice as far out, also in later files that you score with these verdicts."
    )
