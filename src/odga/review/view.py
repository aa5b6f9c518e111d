"""What the page shows of a review, as the data that `templates/review.js` takes."""

import numpy as np
import polars as pl

from odga.encode.series import as_text
from odga.findings.clues import Diagnosis, column_name
from odga.findings.peers import Peers
from odga.kernels.matrix import Array, Matrix, dense, sparse
from odga.parsing.text import fold
from odga.pipeline.fitting import roles_in
from odga.pipeline.passes import ScoredInput
from odga.pipeline.tables import join, take
from odga.read import Table
from odga.review.queue import Queue
from odga.write.charts import show_score
from odga.write.html import shorten
from odga.write.row_detail import row_detail

_RECENT = 20
_SIMILAR_ROWS, _SEARCHED_ROWS = 5, 2000
_SHOWN_MEMBERS = 50
_MOST_COLUMNS = 16
_CELL_CHARACTERS = 60


def view(queue: Queue, scored: ScoredInput, peers: Peers) -> dict[str, object]:
    verdicts, place = queue.state.model.verdicts, queue.current
    is_outlier = verdicts.judged.is_outlier.tolist() if verdicts else []
    return {
        "step": queue.step,
        "canUndo": bool(queue.earlier),
        "judged": len(is_outlier),
        "real": sum(is_outlier),
        "recent": is_outlier[-_RECENT:],
        "waiting": len(queue.flagged),
        "elsewhere": queue.candidates.flagged_elsewhere,
        "row": None if place is None else _row(queue, scored, peers, place),
    }


def _row(queue: Queue, scored: ScoredInput, peers: Peers, place: int) -> dict[str, object]:
    (model, scores, *_), table, number = queue.state, queue.candidates.table, int(queue.candidates.rows[place])
    [diagnosis] = model.diagnoses(table.data[[place]], 3, compare=True)
    survey, same_key = scored.survey, peers.of(table.data[[place]], number, diagnosis)
    diagnosis = peers.beside(table.data[[place]], number, diagnosis)
    facts = [] if table.lines is None else [f"{table.line_noun} {table.lines[place]:,}"]
    if len(survey.files) > 1:
        facts.append(survey.file_of(number).name)
    if table.row_names is not None:
        facts.append(str(table.row_names[place]))
    group = queue.group_of(place)
    return {
        "title": f"Row {number:,}",
        "facts": [*facts, f"score {show_score(float(scores[place]))}"],
        "isFlagged": bool(scores[place] > model.threshold),
        "detail": row_detail(diagnosis, ()),
        "similar": _cells(queue, *_similar(queue, scored, place, same_key and same_key.places), diagnosis),
        "groupSize": len(group),
        "pattern": queue.candidates.patterns[place],
        "members": _cells(
            queue, take(table, group[:_SHOWN_MEMBERS]), queue.candidates.rows[group[:_SHOWN_MEMBERS]], diagnosis
        ),
    }


def _similar(queue: Queue, scored: ScoredInput, place: int, peers: Array | None) -> tuple[Table, Array]:
    """The row and the nearest others, with their numbers: of its key if it is judged within one, else unflagged."""
    model, survey, own = queue.state.model, scored.survey, take(queue.candidates.table, np.array([place]))
    number = queue.candidates.rows[place]
    if peers is None:
        peers = np.flatnonzero((scored.scores[survey.sampled] <= model.threshold) & (survey.sampled != number))
    among = peers[:: len(peers) // _SEARCHED_ROWS + 1]
    near = among[model.similar_rows(own.data, survey.sample.data[among], _SIMILAR_ROWS)] if len(among) else among
    return join([own, take(survey.sample, near)]), np.append(number, survey.sampled[near])


def _cells(queue: Queue, table: Table, numbers: Array, diagnosis: Diagnosis) -> dict[str, object]:
    """Some rows, in the blamed columns and then in as many others as fit. Ignored columns are never shown."""
    rows, marked = table.data, {fold(clue.name) for clue in diagnosis.main_clues or diagnosis.clues}
    if isinstance(rows, pl.DataFrame):
        roles = roles_in(queue.state.model, table)
        names = [name for name, role in roles.items() if role not in ("ignore", "empty")]
        names.sort(key=lambda name: (fold(name) not in marked, roles[name] not in ("identifier", "group")))
        columns = {name: as_text(rows[name]).to_list() for name in names[:_MOST_COLUMNS]}
    else:
        columns = _matrix_columns(rows, table.feature_names, diagnosis)
    cells = [[shorten(cell or "", _CELL_CHARACTERS) for cell in column] for column in columns.values()]
    return {
        "columns": ["Row", *(shorten(name, _CELL_CHARACTERS) for name in columns)],
        "blamed": [False, *(fold(name) in marked for name in columns)],
        "rows": list(zip(map(str, numbers.tolist()), *cells, strict=True)),
    }


def _matrix_columns(rows: Matrix, names: tuple[str, ...] | None, diagnosis: Diagnosis) -> dict[str, list[str]]:
    """The blamed ones, and then those in which the first row is not 0."""
    places = {name: place for place, name in enumerate(names or ())}
    named = (clue.column if isinstance(clue.column, int) else places.get(clue.column) for clue in diagnosis.clues)
    blamed = [index for index in named if index is not None]
    shown = list(dict.fromkeys([*blamed, *sparse(rows[:1]).indices.tolist()]))[:_MOST_COLUMNS]
    return {
        names[index] if names else column_name(index): [f"{value:.6g}" for value in dense(rows[:, [index]])[:, 0]]
        for index in shown
    }
