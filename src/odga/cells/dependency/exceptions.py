"""Exceptions with a common cause. A shop whose every row breaks the rule of prices has prices of its own."""

import numpy as np

from odga.cells.dependency.corrections import BROKEN, Corrections
from odga.cells.dependency.rules import Rule
from odga.cells.dependency.search import LOOSE, Coded
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array

_FEWEST_ROWS = 5


def find_exceptions(rule: Rule, sample: TableCells, corrections: Corrections, coded: Coded) -> dict[str, Array]:
    """For some columns, the hashes of the values in whose rows the rule does not hold."""
    keys, values = (corrections.values(sample, name) for name in (rule.key, rule.column))
    votes = rule.votes(keys, values)
    is_judged = (votes.total > 0) & (values > BROKEN)
    breaks, found = is_judged & (votes.usual != values), {}
    # Where errors are many they cluster by nature. A value that is no key's usual one is still outside the rule.
    for name in [rule.column] if rule.error_rate > LOOSE else [name for name in coded if name != rule.key]:
        if np.count_nonzero(breaks) < _FEWEST_ROWS:
            break
        codes = coded[name]
        broken, judged = (np.bincount(codes, marks) for marks in (breaks & (codes > BROKEN), is_judged))
        is_cause = (broken >= _FEWEST_ROWS) & (broken >= 0.9 * judged)
        if name == rule.column:
            with_keys = np.unique(np.stack([codes[breaks], coded[rule.key][breaks]]), axis=1)[0]
            is_cause &= (np.bincount(with_keys, minlength=len(broken)) >= 3) & (broken >= 0.15 * broken.sum())
        if is_cause.any():
            found[name] = np.unique(sample.keys(name)[is_cause[codes]])
            breaks &= ~is_cause[codes]
    return found
