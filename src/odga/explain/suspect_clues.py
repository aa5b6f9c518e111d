"""The cells that the views of tables doubt, merged into the clues that the points gave."""

import math
from collections.abc import Sequence

from odga.encode.columns import MISSING_LEVEL
from odga.encode.table_cells import TableCells
from odga.explain.blame import SURE, SUSPECT, CellKind, Suspect
from odga.explain.clues import Clue
from odga.explain.describer import cell_texts, shortened
from odga.surprise import FENCE

# `CellKind` lists first those that say most about a cell.
_RANKS = {kind: rank for rank, kind in enumerate(CellKind)}
_QUOTED = {CellKind.TYPO, CellKind.PATTERN, CellKind.FORMAT, CellKind.UNIT, CellKind.UNREADABLE}
_DISPUTED = 0.8  # the highest confidence in a cell for which views suggest different values


def suspect_clues(suspects: Sequence[Suspect], table: TableCells) -> dict[int, list[Clue]]:
    """By row, one for each cell. For now, a clue's share is its surprise."""
    cells: dict[str, dict[int, list[Suspect]]] = {}
    for suspect in suspects:
        cells.setdefault(suspect.column, {}).setdefault(int(suspect.row), []).append(suspect)
    clues: dict[int, list[Clue]] = {}
    for name, by_row in cells.items():
        rows, series, column = list(by_row), table.series(name), table.columns.get(name)
        is_number = column is not None and column.role == "number"
        numbers = table.numbers(name)[rows].tolist() if is_number else [math.nan] * len(rows)
        for row, text, number in zip(rows, cell_texts(series, rows), numbers, strict=True):
            found = _agreed(by_row[row])
            value = shortened(text)
            if column is not None and series.dtype.is_float() and is_number:
                value = column.show(number)
            elif value and found.kind in _QUOTED:
                value = f'"{value}"'
            facts = found.evidence, True, found.kind, float(found.confidence), found.suggestion, number
            clues.setdefault(row, []).append(Clue(name, value or MISSING_LEVEL, float(found.surprise), *facts))
    return clues


def _agreed(suspects: list[Suspect]) -> Suspect:
    """What several views say of one cell. The most telling one speaks, and a repair needs them all to agree."""
    if len(suspects) == 1:
        return suspects[0]
    listed = [suspect for suspect in suspects if suspect.confidence >= SUSPECT]
    if not listed:
        return max(suspects, key=lambda suspect: suspect.surprise)
    best = min(listed, key=lambda each: (each.confidence < SURE, each.suggestion is None, _RANKS[each.kind]))
    confidence = max(suspect.confidence for suspect in listed)
    if len({suspect.suggestion for suspect in listed} - {None}) > 1:
        confidence = min(confidence, _DISPUTED)
    return best._replace(surprise=max(suspect.surprise for suspect in suspects), confidence=confidence)


def merged(of_points: Sequence[Clue], of_views: Sequence[Clue], score: float, may_list: bool) -> list[Clue]:
    """A row's clues: sure cells first, then what gave its `score`. The views' and the points' shares sum to 1."""
    surprises = {clue.column: clue.share for clue in of_views}
    by_views = max(surprises.values()) >= score - 1e-6
    own = {clue.column: clue for clue in of_points if not clue.word}
    weight = min(max(score, 1e-6), 1e300) * (0.5 if by_views else 1)
    weights, clues = [], []
    for clue in of_views:
        twin, is_listed = own.get(clue.column), may_list and clue.is_suspect
        if twin is not None and twin.telling and not (by_views or is_listed or clue.share > FENCE):
            continue  # The points say more about this cell.
        confidence = max(clue.confidence, twin.confidence if twin else 0.0) if may_list else 0.0
        telling = is_listed or clue.share >= min(score - 1e-6, FENCE)
        expected = twin.expected_number if twin else math.nan
        clues.append(clue._replace(telling=telling, confidence=confidence, expected_number=expected))
        weights.append(max(clue.share, 1e-6) + (weight * twin.share if twin else 0))
    taken, n_views = {clue.column for clue in clues}, len(clues)
    rest = [clue for clue in of_points if clue.word or clue.column not in taken]
    total = sum(max(clue.share, 1e-6) for clue in clues) + weight
    # Beside the cell that a view has pinned down, the points would only blame its partners.
    is_settled = by_views or any(clue.telling and (twin := own.get(clue.column)) and twin.telling for clue in clues)
    clues += [clue._replace(telling=False) if is_settled and not clue.is_suspect else clue for clue in rest]
    weights += [weight * clue.share for clue in rest]

    def precedence(place: int) -> tuple[bool, bool, float]:
        is_of_view, twin = place < n_views, own.get(clues[place].column)
        if by_views:
            return not clues[place].is_sure, not is_of_view, -weights[place]
        share = (twin.share if twin else 0.0) if is_of_view else clues[place].share
        return not clues[place].is_sure, False, -share

    return [clues[place]._replace(share=weights[place] / total) for place in sorted(range(len(clues)), key=precedence)]
