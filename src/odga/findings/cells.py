"""The suspect cells of some diagnoses, as a table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from odga.encode.encoder import Rows
from odga.encode.names import places_of
from odga.encode.series import cell_texts
from odga.findings.clues import Diagnosis

CAUSE = "cause"  # a column for the findings, which users' lists of cells do not have


def cell_table(diagnoses: Sequence[Diagnosis], rows: Rows) -> pl.DataFrame:
    """row, column, value, suggestion, kind, confidence and proof, in the order of the cells. `row` is within `rows`.

    Of a frame, all is spelt as there; a suggestion of null is none, and "" is a blank. Of a matrix, they are numbers.
    """
    found = [(row, clue) for row, diagnosis in enumerate(diagnoses) for clue in diagnosis.suspect_clues]
    positions, clues = np.array([row for row, _ in found], np.int64), [clue for _, clue in found]
    suggestions = pl.Series([clue.suggestion for clue in clues], dtype=pl.String)
    keys = [clue.column for clue in clues]
    if isinstance(rows, pl.DataFrame):
        names = list(dict.fromkeys(key for key in keys if isinstance(key, str)))
        place_of = dict(zip(names, places_of(names, rows.columns), strict=True))
        places = np.array([place_of[key] if isinstance(key, str) else key for key in keys], np.int64)
        texts = np.empty(len(clues), object)
        for place in np.unique(places).tolist():
            texts[places == place] = cell_texts(rows.to_series(place), positions[places == place])
        columns, values = (
            pl.Series(rows.columns, dtype=pl.String).gather(places),
            pl.Series(texts.tolist(), dtype=pl.String),
        )
    else:
        columns = pl.Series(keys, dtype=pl.String if any(isinstance(key, str) for key in keys) else pl.Int64)
        places, values = np.arange(len(clues)), pl.Series([clue.number for clue in clues], dtype=pl.Float64)
        suggestions = suggestions.replace("", "nan").cast(pl.Float64, strict=False)
    table = {
        "row": positions,
        "column": columns,
        "value": values,
        "suggestion": suggestions,
        "kind": pl.Series([str(clue.kind) for clue in clues], dtype=pl.String),
        "confidence": np.floor(np.array([clue.confidence for clue in clues]) * 100 + 1e-9) / 100,
        CAUSE: pl.Series([clue.evidence.pattern() for clue in clues], dtype=pl.String),
        "proof": pl.Series([str(clue.proof) for clue in clues], dtype=pl.String),
    }
    return pl.DataFrame(table)[np.lexsort((places, positions))]
