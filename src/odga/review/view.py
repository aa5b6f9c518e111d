"""What the page shows of a review, as the data that `templates/review.js` takes."""

import numpy as np
import polars as pl

from odga.encode.series import as_text
from odga.findings.clues import Diagnosis, column_name
from odga.kernels.matrix import Array, Matrix, dense, sparse
from odga.parsing.text import fold
from odga.pipeline.batches import InputSurvey
from odga.pipeline.fitting import roles_in
from odga.review.queue import Queue
from odga.verdicts.traits import keys_or_none
from odga.write.charts import show_score
from odga.write.html import shorten
from odga.write.row_detail import row_detail

_RECENT = 20
_SIMILAR_ROWS, _SEARCHED_ROWS = 5, 2000
_SHOWN_MEMBERS = 50
_MOST_COLUMNS = 16
_CELL_CHARACTERS = 60


def view(queue: Queue, survey: InputSurvey) -> dict[str, object]:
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
        "row": None if place is None else _row(queue, survey, place),
    }


def _row(queue: Queue, survey: InputSurvey, place: int) -> dict[str, object]:
    (model, scores, *_), table, number = queue.state, queue.candidates.table, int(queue.candidates.rows[place])
    [diagnosis] = model.diagnoses(table.data[[place]], 3, compare=True)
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
        "detail": row_detail(diagnosis),
        "similar": _cells(queue, np.append(place, _similar(queue, place, diagnosis)), diagnosis),
        "groupSize": len(group),
        "pattern": queue.candidates.patterns[place],
        "members": _cells(queue, group[:_SHOWN_MEMBERS], diagnosis),
    }


def _similar(queue: Queue, place: int, diagnosis: Diagnosis) -> Array:
    """Of the unflagged candidates; and where a blamed cell is judged within a key, of those that share the key."""
    (model, scores, *_), candidates = queue.state, queue.candidates
    is_ordinary = scores <= model.threshold
    is_ordinary[place] = False
    for key in {key for clue in diagnosis.main_clues for key in model.table_views.keys_of(clue.name)}:
        keys = np.concatenate(
            [keys_or_none(chunk.table, key) for chunk in candidates.chunks if chunk.table is not None]
        )
        if (shares_key := is_ordinary & (keys == keys[place])).any():
            is_ordinary = shares_key
    among = np.flatnonzero(is_ordinary)[:: is_ordinary.sum() // _SEARCHED_ROWS + 1]
    rows = candidates.table.data
    return among[model.similar_rows(rows[[place]], rows[among], _SIMILAR_ROWS)] if len(among) else among


def _cells(queue: Queue, places: Array, diagnosis: Diagnosis) -> dict[str, object]:
    """Some rows, in the blamed columns and then in as many others as fit. Ignored columns are never shown."""
    table, marked = queue.candidates.table, {fold(clue.name) for clue in diagnosis.main_clues or diagnosis.clues}
    rows = table.data[places]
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
        "rows": list(zip(map(str, queue.candidates.rows[places].tolist()), *cells, strict=True)),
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
