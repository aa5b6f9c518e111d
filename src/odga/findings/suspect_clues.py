"""The cells that the views of tables doubt, merged into the clues that the points gave."""

import math
import re
from collections.abc import Sequence

import polars as pl

from odga.cells.repair import accepted_proof
from odga.cells.suspects import CellKind, Proof, Suspect
from odga.encode.columns import MISSING_LEVEL
from odga.encode.series import cell_texts
from odga.encode.table_cells import TableCells
from odga.findings.clues import Clue
from odga.surprise import FENCE
from odga.wording import shortened

_GUARDED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}0")  # `text_to_parse` adds the 0 to a typed number such as 8.694.
_QUOTED = {CellKind.TYPO, CellKind.PATTERN, CellKind.FORMAT, CellKind.UNIT, CellKind.UNREADABLE}
_OF_CONTEXT = {CellKind.GROUP, CellKind.TIME, CellKind.DUPLICATE}
_ROUNDING = 1e-6


def suspect_clues(suspects: Sequence[Suspect], table: TableCells) -> dict[int, list[Clue]]:
    """By row, one for each cell. For now, a clue's share is its surprise."""
    cells: dict[str, dict[int, Suspect]] = {}
    for suspect in suspects:
        cells.setdefault(suspect.column, {})[suspect.row] = suspect
    clues: dict[int, list[Clue]] = {}
    for name, by_row in cells.items():
        rows, series, column = list(by_row), table.series(name), table.columns.get(name)
        is_number = column is not None and column.role in ("number", "date")
        numbers = table.numbers(name)[rows].tolist() if is_number else [math.nan] * len(rows)
        for row, text, number in zip(rows, cell_texts(series, rows), numbers, strict=True):
            found = by_row[row]
            value = shortened(text)
            is_typed = series.dtype in (pl.Float32, pl.Float64, pl.Datetime)
            is_typed |= found.kind not in _QUOTED and _GUARDED.fullmatch(text) is not None
            if column is not None and math.isfinite(number) and is_typed:
                value = column.show(number)
            elif value and found.kind in _QUOTED:
                value = f'"{shortened(text, keeps_spaces=True)}"'  # A stray space may be the whole fault.
            facts = found.evidence, True, found.kind, float(found.confidence), found.suggestion, number
            clue = Clue(name, value or MISSING_LEVEL, float(found.surprise), *facts, proof=accepted_proof(found, table))
            clues.setdefault(row, []).append(clue)
    return clues


def merged(of_points: tuple[Clue, ...], of_views: list[Clue] | None, score: float, may_list: bool) -> tuple[Clue, ...]:
    """A row's clues: proven cells first, then what gave its score. `score` is that of its points."""
    if not of_views:
        return of_points
    # A text's strange words say more than a doubt about its length, so such a cell is at most listed.
    worded = {clue.column for clue in of_points if clue.word and clue.telling}
    if quiet := [clue for clue in of_views if clue.column in worded and clue.suggestion is None]:
        listed = (clue._replace(share=0.0, telling=False) for clue in quiet if may_list and clue.is_suspect)
        return *merged(of_points, [clue for clue in of_views if clue not in quiet], score, may_list), *listed
    views_lead = max(clue.share for clue in of_views) >= score - _ROUNDING
    twins = {clue.column: clue for clue in of_points}
    # The points' shares and the views' surprises are brought to one scale.
    weight = min(max(score, _ROUNDING), 1e300) * (0.5 if views_lead else 1)
    ranked, total, is_settled = [], weight, views_lead
    for clue in of_views:
        surprise, twin = max(clue.share, _ROUNDING), twins.get(clue.column)
        telling = (may_list and clue.is_suspect) or clue.share >= min(score - _ROUNDING, FENCE)
        if twin is not None and not telling:
            if twin.telling and clue.kind in _OF_CONTEXT:  # What its vendor usually has says more than similar rows do.
                twins[clue.column] = twin._replace(evidence=clue.evidence)
            continue
        if twin is not None and twin.telling:
            # Similar rows say more than the whole column does, and more than a mere doubt.
            if clue.kind is CellKind.EXTREME and clue.suggestion is None:
                clue = clue._replace(evidence=twin.evidence)
            elif not clue.is_suspect and clue.kind not in _OF_CONTEXT and score > FENCE:
                clue = twin
        clue = clue._replace(share=surprise, telling=telling, confidence=clue.confidence if may_list else 0.0)
        if twin is not None:
            confidence = max(clue.confidence, twin.confidence)
            share = surprise + weight * twin.share
            clue = clue._replace(share=share, confidence=confidence, expected_number=twin.expected_number)
            is_settled |= twin is of_points[0]
        total += surprise
        ranked.append((math.inf if views_lead else twin.share if twin else 0.0, clue))
    taken = {clue.column for _, clue in ranked}
    for clue in (each if each.word else twins[each.column] for each in of_points):
        if clue.column not in taken:
            # Beside the cell that a view has pinned down, the points would only blame its partners.
            telling = clue.telling and (clue.is_suspect or not is_settled)
            ranked.append((clue.share, clue._replace(share=weight * clue.share, telling=telling)))
    ranked.sort(
        key=lambda pair: (pair[1].is_suspect and pair[1].proof is not Proof.NONE, pair[0], pair[1].share), reverse=True
    )
    return tuple(clue._replace(share=clue.share / total) for _, clue in ranked)
