"""Points are judged against whole columns. So a high score loses the share of the cells that are accounted for."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from odga.cells.hearing import Hearing
from odga.cells.scale import FEW_ROWS
from odga.encode.table_cells import TableCells, WholeTable
from odga.kernels.matrix import Array
from odga.surprise import FENCE

_LEAST_DISCOUNTED = FENCE - 1  # Blame is dear, and a lower score flags no row.
_FEWEST_ROWS, _FEWEST_SAMPLED, _MOST_SHARE = 20, 3, 0.1  # of a minority. A commoner level is blamed only as a misfit.


def discounted(
    scores: Array,
    rows: TableCells,
    excused: Mapping[str, Array],
    minorities: Mapping[str, Array],
    shares_of: Callable[[Array], Array],
) -> Array:
    """Without the excused cells, and without one level that is rare but recurs. Several are still strange."""
    high = np.flatnonzero(scores > _LEAST_DISCOUNTED)
    if not len(high) or not (excused or minorities):
        return scores
    cells, none = rows.take(high), np.zeros(len(high), bool)
    is_excused = np.transpose([excused[name][high] if name in excused else none for name in rows.columns])
    is_minority = np.transpose(
        [np.isin(cells.keys(name), minorities[name]) if name in minorities else none for name in rows.columns]
    )
    if not (some := (is_excused | is_minority).any(axis=1)).any():
        return scores
    high, shares, scores = high[some], shares_of(high[some]), scores.copy()
    lost = (shares * is_excused[some]).sum(axis=1) + (shares * (is_minority & ~is_excused)[some]).max(axis=1)
    # An excused row is no outlier, but keeps its place among the highest of the others.
    scores[high] = np.maximum(scores[high] * (1 - lost), FENCE - _LEAST_DISCOUNTED / scores[high])
    return scores


def minorities_of(table: WholeTable) -> dict[str, Array]:
    sample, found = table.sample, {}
    fewest = max(_FEWEST_SAMPLED, _FEWEST_ROWS * len(sample) / table.n_rows)
    for name, column in sample.columns.items():
        if column.role in ("category", "boolean"):
            levels, counts = np.unique(sample.keys(name), return_counts=True)
            # Among thousands of small vendors, a small one is nothing special.
            least = min(fewest, max(2, np.quantile(np.repeat(counts, counts), _MOST_SHARE)))
            if len(levels := levels[(levels != 0) & (counts >= least) & (counts <= _MOST_SHARE * len(sample))]):
                found[name] = levels
    return found


def own_gap_words(hearings: Sequence[Hearing], n_rows: int) -> Iterator[tuple[str, Array]]:
    """A word that recurs among numbers, and tells of no failure, is the table's own way to say that there is none."""
    for hearing in hearings:
        for witness, reading in zip(hearing.witnesses, hearing.readings, strict=True):
            if (
                witness.family == "shape"
                and hearing.rows.is_measured(hearing.column)
                and {"letters count", "unreadable"} <= (facts := reading.facts()).keys()
            ):
                is_word = np.logical_and(
                    np.equal(facts["unreadable"], 1), ~np.logical_or(facts["has digits"], facts["error word"])
                )
                marks = np.zeros(n_rows, bool)
                marks[hearing.rows.places] = is_word & np.greater_equal(facts["letters count"], FEW_ROWS)
                yield hearing.column, marks
