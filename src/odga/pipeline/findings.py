"""From scores to a `Summary`, for files and for tables in memory alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from odga.detectors.inputs import rows_to_score
from odga.encode.series import as_text
from odga.events.profiles import are_profiles, as_shown
from odga.findings.clues import MOST_CLAUSES, Diagnosis
from odga.pipeline.batches import InputSurvey
from odga.pipeline.fitting import roles_in
from odga.pipeline.judging import Output, diagnoses_of, judge_all
from odga.pipeline.passes import ScoredInput, peers_in, scored_input, with_events
from odga.pipeline.ranking import ranks_of
from odga.pipeline.tables import join, take
from odga.pipeline.tally import Choice, Listed, Tally
from odga.read import Table
from odga.wording import shortened
from odga.write.summary import Entities, RowMap, StrangeRow, Summary, score_histogram

if TYPE_CHECKING:
    from odga.detectors.base import Detector

REPORTED_ROWS = 500
# Enough to judge the threshold by. A report is forwarded, so it should not carry more ordinary rows than that.
_RUNNERS_UP = 20
_REPORTED_GROUPS = 40
_MAPPED_ROWS = 2500
_MOST_IDENTIFIERS = 3


def findings_of(detector: "Detector", X: Any, *, source: str = "the table") -> Summary:
    """All that a report shows of a fitted detector's view of `X`."""
    model = detector._model
    table = Table(source, rows_to_score(X, model.encoder, model.detector))
    if not table.n_rows:
        raise ValueError("X has no rows.")
    with scored_input(model, InputSurvey.of(table, detector.n_jobs), tuple(model.shifts(table.data))) as scored:
        return gather_findings(scored, 0, for_report=True)


def gather_findings(
    scored: ScoredInput,
    top: int,
    for_report: bool,
    outputs: Sequence[Output] = (),
) -> Summary:
    """Take the last pass over the rows, which also feeds the outputs. The `top` rows are described in any case."""
    model, survey, scores, _, shifts, *_ = scored
    survey.progress("Ranking", 0, None)
    n_flagged = int(np.count_nonzero(scores > model.threshold))
    choice = _reported(n_flagged) if for_report else Choice(())
    tally = Tally(replace(choice, ranks=(range(top + 1), *choice.ranks)))
    outputs = [Output(partial(Tally.of, tally.choice), tally.add), *outputs]
    whole_file = judge_all(scored, ranks_of(scores), outputs)
    survey.progress("Summing up", 0, None)
    listed = tally.chosen
    listed = listed.at(np.argsort(listed.ranks))
    roles = roles_in(model, listed.table)
    quotable = [name for name, role in roles.items() if role != "ignore"]
    return Summary(
        source=survey.sample.name,
        method=model.detector,
        n_rows=survey.n_rows,
        n_flagged=n_flagged,
        threshold=model.threshold,
        contamination=model.parameters["contamination"],
        histogram=score_histogram(scores, model.threshold),
        strangest=_described(scored, listed, roles, compare=for_report),
        groups=tuple(tally.groups.most_common()),
        roles=events.columns.roles if (events := scored.events) else model.roles,
        entities=Entities(events.columns.entities, events.survey.n_rows) if events else None,
        notes=survey.all_notes(quotable),
        shifts=shifts,
        n_set_aside=scored.n_set_aside,
        row_map=_row_map(scored, listed) if for_report else None,
        line_noun=survey.sample.line_noun,
        lessons=tuple(model.lessons),
        causes=tally.causes.findings,
        cells=tally.cells,
        n_cells=tally.n_cells,
        rules=whole_file.counts(tally.causes.findings, survey.template.data),
        own_cells=as_shown(listed.table.data[quotable])
        if isinstance(listed.table.data, pl.DataFrame) and quotable
        else None,
    )


def as_reported(findings: Summary) -> Summary:
    """Without the rows that only the terminal was asked for."""
    ranks = np.array([row.rank for row in findings.strangest])
    patterns = np.array([row.diagnosis.pattern if row.is_outlier else None for row in findings.strangest], object)
    places = _reported(findings.n_flagged).places(ranks, patterns, Counter(dict(findings.groups)))
    own_cells = None if findings.own_cells is None else findings.own_cells[places]
    return replace(findings, strangest=tuple(findings.strangest[place] for place in places), own_cells=own_cells)


def _reported(n_flagged: int) -> Choice:
    runners_up = range(n_flagged + 1, n_flagged + _RUNNERS_UP + 1)
    return Choice((range(min(n_flagged, REPORTED_ROWS) + 1), runners_up), _REPORTED_GROUPS)


def _described(scored: ScoredInput, listed: Listed, roles: dict[str, str], compare: bool) -> tuple[StrangeRow, ...]:
    model, table = scored.model, listed.table
    diagnoses = diagnoses_of(model, table, MOST_CLAUSES, compare)
    if compare:
        peers = peers_in(scored)
        diagnoses = [peers.beside(table.data[[at]], int(listed.rows[at]), each) for at, each in enumerate(diagnoses)]
        diagnoses = with_events(scored, table, diagnoses)
    identities, scores = _identities(listed, roles, scored.survey), scored.scores[listed.rows].tolist()
    lines = [None] * table.n_rows if table.lines is None else table.lines.tolist()
    twins = scored.repeats.twins(listed.rows) if compare else {}
    described = []
    for place, (row, score, diagnosis) in enumerate(zip(listed.rows.tolist(), scores, diagnoses, strict=True)):
        standing = row, int(listed.ranks[place]), score, score > model.threshold, identities[place]
        more = lines[place], _text(table, place, diagnosis), listed.entries[place], twins.get(row, "")
        described.append(StrangeRow(*standing, diagnosis, *more))
    return tuple(described)


def _text(table: Table, place: int, diagnosis: Diagnosis) -> str:
    """A reason names only some words of a text."""
    if isinstance(table.data, pl.DataFrame):
        for clue in diagnosis.main_clues:
            if clue.word and clue.name in table.data:
                return shortened(as_text(table.data[clue.name].slice(place, 1))[0] or "")
    return ""


def _identities(listed: Listed, roles: dict[str, str], survey: InputSurvey) -> list[str]:
    """What lets a reader find each row again: its name or identifier cells, and its place in one of several files."""
    table, clauses = listed.table, [list[str]() for _ in listed.rows]
    columns = [] if table.row_names is None else [table.row_names]
    if isinstance(table.data, pl.DataFrame):
        columns += [table.data[name] for name, role in roles.items() if role in ("identifier", "group")]
        if are_profiles(table.data):
            columns.pop()  # the number of events
    # A web address takes lines, and is cut off before the part that tells.
    columns = [each for each in columns if not as_text(each).str.contains("://", literal=True).any()] or columns[:1]
    for column in columns[:_MOST_IDENTIFIERS]:
        for said, cell in zip(clauses, as_text(column), strict=True):
            said += [f"{column.name} {shortened(cell)}"] if cell else []
    if len(survey.files) > 1:
        for said, row in zip(clauses, listed.rows.tolist(), strict=True):
            file = survey.file_of(row)
            said.append(f"row {row - file.start} of {file.name}")
    return [", ".join(said) for said in clauses]


def _row_map(scored: ScoredInput, listed: Listed) -> RowMap:
    model, survey, scores, *_ = scored
    n = len(survey.sampled)
    drawn = np.sort(np.random.default_rng(0).choice(n, min(n, _MAPPED_ROWS), replace=False))
    drawn = drawn[~np.isin(survey.sampled[drawn], listed.rows)]
    rows, table = np.append(survey.sampled[drawn], listed.rows), join([take(survey.sample, drawn), listed.table])
    return RowMap(rows, model.places(table.data, survey.batches.n_jobs), scores[rows])
