"""Which flagged rows a dismissal may hide: those that are strange in the same way, and not much more so."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from odga.cells.suspects import CellKind, Remark, Suspect
from odga.encode.points import Points
from odga.findings.blame import Blame
from odga.kernels.matrix import Array, entry_rows, row_entries, sparse, squared_norms, with_values
from odga.stored import stored
from odga.verdicts.scored import Fitted, Scored
from odga.verdicts.traits import Traits, keys_or_none

_MOST_CELLS = 32
_LEAST_RELATIVE_SHARE = 0.15
# A cell is like a dismissed one if it departs from what was expected by between these multiples of that one's.
_LEAST_DEPARTURE, _MOST_DEPARTURE = 0.1, 2.0

# A column, the name of a `CellKind`, and a direction. Model files hold these, so they are never words that users see.
Fault = tuple[str, str, str]


@stored("excuse")
@dataclass(frozen=True)
class Excuse:
    """The way in which one dismissed row was strange. The shares add up to 1."""

    cells: tuple[tuple[int, float, float, float], ...]  # each blamed cell's place, range and share
    bag_share: float
    rare_cells: tuple[int, ...]
    keys: dict[str, int]  # hashes of the blamed levels, and of the keys within which its cells are judged
    numbers: dict[str, tuple[float, float]]  # the ranges of the numbers that a view of tables doubted
    doubts: tuple[tuple[Fault, float], ...]  # each such doubt's fault and surprise
    rest: float = 0.0  # the score of its point without the blamed cells
    least_share: float = 0.6
    least_cosine: float = 0.4
    leeway: float = 1.5  # a surprise of more than so many times its own is far stranger
    far_out: float = 6.0

    @property
    def leading_cell(self) -> tuple[int, bool] | None:
        """Its place, and whether it is high."""
        return next(((place, low + high > 0) for place, low, high, _ in self.cells), None)


def excuses_of(rows: Scored, is_of_kind: Array, model: Fitted) -> list[Excuse]:
    """One for each of these dismissed rows."""
    blame, suspects, excuses = model.scorer.blame(rows.points), _suspects(rows, model), []
    for row, score in enumerate(model.scorer.score(rows.points) if suspects else rows.scores):
        # Where only a view of tables objects, the blame on the point is noise.
        of_point = not suspects[row] or score > model.threshold
        cells, bag_share = _blamed(rows.points, blame, row) if of_point else ((), 0.0)
        rare_cells = tuple(row_entries(rows.points.surprises, row)[0].tolist())
        features = [place for place, *_ in cells], rare_cells if bag_share else ()
        keys, numbers = _table_terms(rows, row, _columns_of(*features, model), suspects[row], is_of_kind[row], model)
        doubts = tuple((_fault(doubt), float(doubt.surprise)) for doubt in suspects[row])
        excuses.append(Excuse(cells, bag_share, rare_cells, keys, numbers, doubts))
    rests = model.scorer.score(_blanked(rows.points, excuses))
    return [replace(excuse, rest=float(rest)) for excuse, rest in zip(excuses, rests, strict=True)]


def excused(rows: Scored, traits: Traits, excuses: Sequence[Excuse], dismissed: Traits, model: Fitted) -> Array:
    """Whether one of the excuses covers each flagged row."""
    is_covered = np.zeros(len(traits), bool)
    best = _best_matches(rows, traits, excuses, dismissed)
    matched = np.flatnonzero(best >= 0)
    if not len(matched):
        return is_covered
    rows, chosen = rows.take(matched), [excuses[place] for place in best[matched]]
    rests = np.minimum(model.scorer.score(_blanked(rows.points, chosen)), rows.scores)
    sizes, own_sizes = np.abs(rows.points.cells), np.abs(dismissed.cells[best[matched]])
    strays = np.where(sizes > 2 * _MOST_DEPARTURE * own_sizes, sizes, 0).max(axis=1, initial=0)
    suspects = _suspects(rows, model)
    for row, excuse in enumerate(chosen):
        allowed = {_way(fault): excuse.leeway * surprise for fault, surprise in excuse.doubts}
        is_covered[matched[row]] = (
            rests[row] <= max(model.threshold, excuse.leeway * excuse.rest)
            and (rests[row] <= model.threshold or strays[row] < excuse.far_out)
            and all(
                doubt.surprise <= max(model.threshold, allowed.get(_way(_fault(doubt)), 0)) for doubt in suspects[row]
            )
        )
    return is_covered


def _best_matches(rows: Scored, traits: Traits, excuses: Sequence[Excuse], dismissed: Traits) -> Array:
    """For each row, the excuse that shares the most with it, or -1."""
    best, best_share = np.full(len(traits), -1), np.zeros(len(traits))
    cosines, table = traits.cosines(dismissed).T.tocsr(), rows.table
    cells = cache(lambda place: np.ascontiguousarray(traits.cells[:, place]))
    for place, excuse in enumerate(excuses):
        share = np.full(len(traits), 0.0 if excuse.cells or excuse.bag_share else float(bool(excuse.doubts)))
        for cell, low, high, part in excuse.cells:
            share += part * ((low <= cells(cell)) & (cells(cell) <= high))
        others, cosine = row_entries(cosines, place)
        share[others[cosine >= excuse.least_cosine]] += excuse.bag_share
        fits = share >= excuse.least_share
        if table is not None:
            for name, key in excuse.keys.items():
                fits &= keys_or_none(table, name) == np.uint64(key)
            for name, (low, high) in excuse.numbers.items():
                fits &= (low <= table.numbers(name)) & (table.numbers(name) <= high)
        # Of equal matches, the one that excuses more.
        share += 0.01 * (len(excuse.cells) + len(excuse.doubts)) + 1e-6 * dismissed.scores[place]
        fits &= share >= best_share
        best[fits], best_share[fits] = place, share[fits]
    return best


def _blamed(points: Points, blame: Blame, row: int) -> tuple[tuple[tuple[int, float, float, float], ...], float]:
    if blame.by_words[row]:
        return (), 1.0
    shares, in_bag = blame.cells[row], float(squared_norms(points.surprises[[row]])[0])
    if blame.words is not None and (blame.by_cells is None or not blame.by_cells[row]):
        in_bag += float(row_entries(blame.words, row)[1].sum())
    least = _LEAST_RELATIVE_SHARE * max(shares.max(initial=0), in_bag)
    places = [place for place in np.argsort(-shares, kind="stable")[:_MOST_CELLS].tolist() if shares[place] > least]
    in_bag *= in_bag > least
    total, cells = float(shares[places].sum() + in_bag) or 1.0, []
    for place in places:
        expected = 0.0 if blame.band is None else float(np.nan_to_num(blame.band[1, row, place]))
        cells.append((place, *_range(float(points.cells[row, place]), expected), float(shares[place]) / total))
    return tuple(cells), in_bag / total


def _range(value: float, expected: float) -> tuple[float, float]:
    low, high = sorted(expected + times * (value - expected) for times in (_LEAST_DEPARTURE, _MOST_DEPARTURE))
    return low, high


def _columns_of(places: Sequence[int], rare_cells: Sequence[int], model: Fitted) -> list[str]:
    schema, space = model.encoder.schema, model.encoder.space
    if schema is None or space.cells is None:
        return []
    features = space.unscaled_features(np.array([*space.cells.features[list(places)], *rare_cells], np.int64))
    return [schema.columns[column].name for column in schema.layout.column[features]]


def _table_terms(
    rows: Scored, row: int, columns: Sequence[str], suspects: Sequence[Suspect], is_of_kind: bool, model: Fitted
) -> tuple[dict[str, int], dict[str, tuple[float, float]]]:
    """What a row must have in common with this one, beyond its point."""
    table = rows.table
    if table is None:
        return {}, {}
    # A way of writing is excused for every value. But one odd level of a category says nothing of the next.
    levels = {name for name, column in table.columns.items() if column.role == "category" and not is_of_kind}
    doubted = [
        doubt.column
        for doubt in suspects
        if doubt.kind not in (CellKind.PATTERN, CellKind.FORMAT) or doubt.column in levels
    ]
    keyed: list[str] = []
    numbers = {}
    for name in [*columns, *doubted]:
        keyed += () if is_of_kind else model.table_views.keys_of(name)
        if name not in table.columns or table.columns[name].role not in ("number", "date"):
            keyed.append(name)
        elif name in doubted and np.isfinite(value := float(table.numbers(name)[row])):
            numbers[name] = _range(value, 0.0)
    return {name: int(keys_or_none(table, name)[row]) for name in keyed}, numbers


def _fault(doubt: Suspect) -> Fault:
    return doubt.column, doubt.kind.name, doubt.evidence.direction if isinstance(doubt.evidence, Remark) else ""


def _way(fault: Fault) -> Fault:
    """A number that is too high is so in the same way, whether or not a slipped point would explain it."""
    column, _, direction = fault
    return (column, "", direction) if direction in ("above", "below") else fault


def _suspects(rows: Scored, model: Fitted) -> dict[int, list[Suspect]]:
    by_row = defaultdict(list)
    for suspect in () if rows.table is None else model.table_views.blame(rows.table):
        by_row[suspect.row].append(suspect)
    return by_row


def _blanked(points: Points, excuses: Sequence[Excuse]) -> Points:
    """With gaps where each point is like its excuse."""
    blank = np.zeros(points.cells.shape, bool)
    for row, (excuse, cells) in enumerate(zip(excuses, points.cells, strict=True)):
        for place, low, high, _ in excuse.cells:
            blank[row, place] = low <= cells[place] <= high
    entries = zip(entry_rows(points.surprises).tolist(), points.surprises.indices.tolist(), strict=True)
    kept = np.array([feature not in excuses[row].rare_cells for row, feature in entries], bool)
    surprises = sparse(with_values(points.surprises, points.surprises.data * kept))
    gaps = blank if points.gaps is None else blank | points.gaps
    return Points(np.where(blank, np.float32(0), points.cells), gaps if gaps.any() else None, surprises, points.words)
