"""Finding, on the sample, the pairs of columns in which one fixes the other."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from odga.cells.dependency.corrections import BLANK, BROKEN, Corrections
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array

MOST_COLUMNS, MOST_NUMBER_COLUMNS, MOST_PAIRS, MOST_KEYS_OF_A_COLUMN = 500, 100, 100, 4
LOOSE = 0.1  # A rule that misses more of its rows says that a cell is wrong, but not surely what is right.
_MOST_TRIED = 600
_PROBES = 512  # pairs of rows that share a key
_FEWEST_GAINS = 8  # rows that the key gets right, and the column's commonest value would not


class Pair(NamedTuple):
    key: str
    column: str
    blank_is_value: bool  # whether the key also fixes where the column is blank


# The sample's columns as small numbers, which are equal where the cells are. `BLANK` and `BROKEN` stand for themselves.
Coded = dict[str, Array]


def tolerance(base: float, dirt: float) -> float:
    """The share of the commonest value's misses, which are `base` of the rows, that a rule may miss too.

    A few levels often go together by nature, and many seldom do. A table with many typing errors has other errors too.
    """
    return min((0.025 + 0.125 * base**4) * (1 + 70 * dirt), 0.025 + 0.7 * base**2)


def repeating_columns(sample: TableCells, corrections: Corrections) -> Coded:
    numbers = {name: None for name, column in sample.columns.items() if column.role == "number"}
    labels = [name for name in sample.schema.roles if name in sample and name not in numbers]
    repeating = (name for name in islice(numbers, MOST_COLUMNS) if _repeats(sample.numbers(name)))
    coded = {}
    for name in [*labels[:MOST_COLUMNS], *islice(repeating, MOST_NUMBER_COLUMNS)]:
        if name in numbers and name not in corrections.columns and not len(sample.dressed_rows(name)):
            values = sample.numbers(name)  # Hashing their text would cost more than all the rest.
            codes = np.where(np.isnan(values), int(BLANK), np.unique(values, return_inverse=True)[1] + 2)
        else:
            codes = np.unique(np.append(corrections.values(sample, name), [BLANK, BROKEN]), return_inverse=True)[1][:-2]
        if np.count_nonzero(codes > BROKEN) - (codes.max() - 1) >= _FEWEST_GAINS:
            coded[name] = codes.astype(np.min_scalar_type(codes.max()))
    return coded


def _repeats(numbers: Array) -> bool:
    ordered = np.sort(numbers)
    return bool(np.count_nonzero(ordered[1:] == ordered[:-1]) >= max(_FEWEST_GAINS, 0.005 * len(numbers)))


def find_pairs(coded: Coded, dirt: float, rng: np.random.Generator) -> list[Pair]:
    """The best first."""
    if len(coded) < 2:
        return []
    names = list(coded)
    shuffled = rng.permutation(np.stack(list(coded.values()), axis=1))
    probed = {
        Pair(key, names[column], False): ratio
        for place, key in enumerate(names)
        for column, ratio in _probe(shuffled[:, place], shuffled, dirt)
        if column != place
    }
    found = {}
    for pair in _best(probed, 3 * MOST_KEYS_OF_A_COLUMN)[:_MOST_TRIED]:
        keys, values = coded[pair.key], coded[pair.column]
        if _blanks_go_by_key(keys, values) and (misses := _misses(keys, values, values != BROKEN, 0)) is not None:
            found[pair._replace(blank_is_value=True)] = misses
        elif (misses := _misses(keys, values, values > BROKEN, dirt)) is not None:
            found[pair] = misses
    return _best(_without_noisy_keys(found, coded), MOST_KEYS_OF_A_COLUMN)[:MOST_PAIRS]


def _blanks_go_by_key(keys: Array, values: Array) -> bool:
    blanks = np.bincount(keys, values == BLANK)
    return bool(blanks[blanks > np.bincount(keys) / 2].sum() > blanks.sum() / 2)


def _probe(keys: Array, codes: Array, dirt: float) -> Iterator[tuple[int, float]]:
    """The columns in which rows of one key differ much less often than other rows do, each with that ratio."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    same = np.flatnonzero((ordered[1:] == ordered[:-1]) & (ordered[1:] > BROKEN))
    if len(same) < _FEWEST_GAINS:
        return
    same = same[np.argsort(order[same])[:_PROBES]]
    first, second = codes[order[same]], codes[order[same + 1]]

    def differing(other: Array) -> Array:
        """Shares of the filled cells, and of all cells."""
        differs, is_filled = first != other, np.minimum(first, other) > BROKEN
        filled = [np.count_nonzero(marks, axis=0) for marks in (differs & is_filled, is_filled)]
        return np.array([filled[0] / np.maximum(filled[1], 1), np.count_nonzero(differs, axis=0) / len(same)])

    ratios = ((differing(second) + 1e-3) / (differing(np.roll(second, 1, axis=0)) + 1e-3)).min(axis=0)
    for column in np.flatnonzero(ratios < 1.05 - (1 - tolerance(1, dirt)) ** 2).tolist():
        yield column, float(ratios[column])


def _misses(keys: Array, values: Array, votes: Array, dirt: float) -> float | None:
    """Those of each key's commonest value, as a share of those of the column's. None unless that makes a rule."""
    votes = votes & (keys > BROKEN)
    votes &= np.bincount(keys[votes], minlength=int(keys.max()) + 1)[keys] >= 2
    keys, values = keys[votes].astype(np.int64), values[votes]
    if not len(keys):
        return None
    pairs, counts = np.unique(keys << 32 | values, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs >> 32, prepend=-1))
    tops, frequencies = np.maximum.reduceat(counts, starts), np.bincount(values)
    misses, base = len(keys) - tops[tops >= 2].sum(), len(keys) - frequencies.max()
    if (base - misses) * (1 - len(tops) / len(keys)) < _FEWEST_GAINS:
        return None
    # In a dirty table, a dust of rare values around each key's clear favourite is more of the dirt.
    is_dust = counts * 8 <= np.repeat(tops, np.diff(starts, append=len(pairs)))
    is_dust &= frequencies[pairs & 0xFFFFFFFF] < 0.02 * len(keys)
    dust = min(5 * dirt, 0.8) * counts[is_dust].sum()
    is_rule = misses - dust <= tolerance((base - dust) / (len(keys) - dust), dirt) * (base - dust) + 1
    return float((misses + 1) / base) if is_rule else None


def _without_noisy_keys(found: dict[Pair, float], coded: Coded) -> dict[Pair, float]:
    """A column that depends on a cleaner key only repeats that key's rules, and adds its own errors."""
    flaws = {name: np.mean(coded[name] <= BROKEN) for pair in found for name in pair[:2]}
    copies = [(key, copy) for key, copy, _ in found if flaws[copy] > flaws[key] + 0.02]
    repeated = {(copy, pair.column) for key, copy in copies for pair in found if pair.key == key}
    return {pair: share for pair, share in found.items() if pair[:2] not in repeated}


def _best(misses: dict[Pair, float], most_keys: int) -> list[Pair]:
    taken: Counter[str] = Counter()
    kept = []
    for pair in sorted(misses, key=misses.__getitem__):
        taken[pair.column] += 1
        if taken[pair.column] <= most_keys:
            kept.append(pair)
    return kept
