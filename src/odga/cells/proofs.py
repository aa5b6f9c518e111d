"""Whether a suggestion is known to be right, and not only likely."""

import re

import numpy as np
import polars as pl

from odga.cells.certainties import SURE
from odga.cells.edits import is_misspelling, may_be_another_name
from odga.cells.expectation import ODD
from odga.cells.expectations.ranges import Range
from odga.cells.expectations.spellings import Lexicon
from odga.cells.hearing import Hearing
from odga.cells.judging import Judged
from odga.cells.proposals import BLANK
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_VALUES
from odga.cells.slips import with_point_moved
from odga.cells.suspects import Proof
from odga.parsing.text import fold

_SURE_NUMBER = 0.95  # of a repair. A number has more near rivals than a text, so it takes more than `SURE`.


def proof_of(judged: Judged, cell: int) -> Proof:
    hearing, source, facts = judged.hearing, judged.proposals.sources[cell] or "", judged.proposals.facts
    rows, column = hearing.rows, hearing.rows.column(hearing.column)
    if judged.proposals.keeps_meaning[cell]:
        return Proof.RESPELLING if facts["proposal: worst in column"][cell] <= ODD else Proof.NONE
    if judged.wrong[cell] * judged.right[cell] < (_SURE_NUMBER if rows.is_measured(column.name) else SURE):
        return Proof.NONE
    if source == BLANK:
        is_far = any(each.is_far_code(rows.numbers(column.name)[cell], column) for each in hearing.expectations(Range))
        return Proof.FAR_CODE if is_far else Proof.NONE
    # The row's other cells are one witness. The other is the cell's own spelling or digits.
    if not facts["proposal: mended in row"][cell] > 0 or facts["proposal: left objecting"][cell]:
        return Proof.NONE
    row = rows.at(np.array([cell]))
    text, suggestion = row.texts(column.name)[0], judged.proposals.texts[cell] or ""
    heard = zip(hearing.witnesses, hearing.readings, judged.proposals.is_settled[:, cell], strict=True)
    contented = [each for each, reading, is_settled in heard if reading.misfit[cell] > ODD and is_settled]
    mended = {each.family for each in contented}
    is_by_rule = any(each.family == "follows" and each.expectation.relation for each in contented)
    is_slip = facts["proposal: slips"][cell] > 0
    if column.role == "number":
        # A fee or a voucher changes one digit too, so only a moved point counts. A column's range admits many values,
        # so it seconds only a formula.
        is_seconded = _has_same_digits(row, column.name, suggestion) or (source == "formula" and "range" in mended)
    elif column.role == "date":
        # A contract may run a year longer than the others. So the date must be one that its row cannot have.
        is_seconded = is_slip and not mended.isdisjoint({"order", "formula"})
    else:
        is_seconded = (
            (is_slip or not mended.isdisjoint({"shape", "word"}))
            and is_misspelling(text, suggestion)
            # A sibling's row agrees as well as a typing error's does. So it takes a column that is full of those, and
            # a key that names the value.
            and ((judged.n_expected > FEW_VALUES and "follows" in mended) or not may_be_another_name(text, suggestion))
            # "emale" is as near to "male" as to "female". Only a key with next to no exceptions can say which.
            and (is_by_rule or not _has_rivals(row, hearing))
        )
    return Proof.WITNESSES if is_seconded and not _is_echoed(row, column.name, suggestion) else Proof.NONE


def _has_same_digits(row: CellRows, column: str, suggestion: str) -> bool:
    """A single one shows nothing: 10 and 100 are both round."""
    meant, digits = row.column(column).numbers(pl.Series([suggestion])), re.sub(r"\D", "", suggestion).strip("0")
    return len(digits) > 1 and not np.isnan(with_point_moved(row.numbers(column), meant)[0])


def _has_rivals(row: CellRows, hearing: Hearing) -> bool:
    lexicons = (each for each in hearing.expectations(Lexicon) if each.family == Lexicon.family)
    return any(each.nearest(row.texts(hearing.column)).rivals[0] > 1 for each in lexicons)


def _is_echoed(row: CellRows, column: str, suggestion: str) -> bool:
    """Whether a word that the suggestion would change is another cell of the row, as a state is in "AK-1042"."""
    old, new = (set(re.findall(r"[^\W\d_]{2,}", fold(text))) for text in (row.texts(column)[0], suggestion))
    others = (name for name in row.table.columns if name != column and not row.is_measured(name))
    return bool(old - new) and any(fold(row.texts(name)[0]) in old - new for name in others)
