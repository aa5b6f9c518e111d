"""What the page shows of one row, as the data that `templates/rows.js` takes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from odga.detectors.model import Model
from odga.encode.series import as_text
from odga.events.profiles import as_shown
from odga.findings.causes import Entry
from odga.findings.clues import MOST_CLAUSES, column_name
from odga.findings.peers import Peers
from odga.kernels.matrix import Array, dense, sparse
from odga.parsing.text import fold
from odga.pipeline.fitting import roles_in
from odga.pipeline.judging import diagnoses_of
from odga.pipeline.passes import ScoredInput, with_events
from odga.pipeline.tables import join, ragged_rows, take
from odga.read import Table
from odga.review.session import Session
from odga.write.charts import show_score
from odga.write.differences import contrasted
from odga.write.row_detail import row_detail

_MOST_SIMILAR, _MOST_SEARCHED = 5, 2000
_MOST_COLUMNS = 24


def row_view(session: Session, scored: ScoredInput, peers: Peers, place: int) -> dict[str, object]:
    state, survey, number = session.state, scored.survey, int(session.candidates.rows[place])
    row, score = take(session.candidates.table, np.array([place])), float(state.scores[place])
    [diagnosis] = diagnoses_of(state.model, row, MOST_CLAUSES, True)
    facts = [] if row.lines is None else [f"{row.line_noun} {row.lines[0]:,}"]
    facts += [survey.file_of(number).name] if len(survey.files) > 1 else []
    facts += [] if row.row_names is None else [str(row.row_names[0])]
    same_key = peers.of(row.data, number, diagnosis)
    near = _similar(scored, row, number, None if same_key is None else same_key.places)
    entries = list(map(Entry._make, session.candidates.entries.filter(row=number).iter_rows()))
    [compared] = with_events(scored, row, [peers.beside(row.data, number, diagnosis)])
    blamed = [clue.column for clue in diagnosis.main_clues or diagnosis.clues]
    return {
        "number": number,
        "title": f"Row {number:,}",
        "facts": [*facts, f"score {show_score(score)}", *scored.repeats.twins(np.array([number])).values()],
        "isFlagged": score > state.model.threshold,
        "detail": row_detail(compared, entries),
        "findings": [entry.title for entry in entries],
        "numbers": [number, *survey.sampled[near].tolist()],
        "similar": cells_of(state.model, join([row, take(survey.sample, near)]), blamed),
    }


def _similar(scored: ScoredInput, row: Table, number: int, among: Array | None) -> Array:
    """Places in the survey's sample: among the rows with its key, if it is judged within one, or the unflagged."""
    model, survey = scored.model, scored.survey
    if among is None:
        among = np.flatnonzero((scored.scores[survey.sampled] <= model.threshold) & (survey.sampled != number))
    among = among[:: len(among) // _MOST_SEARCHED + 1]
    return among[model.similar_rows(row.data, survey.sample.data[among], _MOST_SIMILAR)] if len(among) else among


def cells_of(model: Model, table: Table, blamed: Sequence[str | int]) -> dict[str, object]:
    """Some rows, in the blamed columns and then in as many others as fit. Ignored columns are never shown."""
    rows, marked = table.data, {fold(column_name(column)) for column in blamed}
    if isinstance(rows, pl.DataFrame):
        roles, shown = roles_in(model, table), set(as_shown(rows).columns)
        names = [name for name, role in roles.items() if role not in ("ignore", "empty") and name in shown]
        names.sort(key=lambda name: (fold(name) not in marked, roles[name] not in ("identifier", "group")))
        is_ragged = pl.Series(ragged_rows(table))  # Such a row's cells may have come from an ignored column.
        columns = {
            name: as_text(rows[name]).set(is_ragged, "").fill_null("").to_list() for name in names[:_MOST_COLUMNS]
        }
    else:
        key, indices = model.describer.key, sparse(rows[:1]).indices.tolist()
        compared = np.union1d(model.describer.compared.columns, sparse(rows).indices).astype(int).tolist()
        indices = list(dict.fromkeys([*(at for at in compared if key(at) in blamed), *indices]))[:_MOST_COLUMNS]
        columns = {column_name(key(at)): [f"{value:.6g}" for value in dense(rows[:, [at]])[:, 0]] for at in indices}
    return {
        "columns": [contrasted(name, None) for name in columns],
        "blamed": [fold(name) in marked for name in columns],
        "rows": [[contrasted(cell, None) for cell in cells] for cells in zip(*columns.values(), strict=True)],
    }
