"""Exceptions with a common cause. A shop whose every row breaks the rule of prices has prices of its own."""

import numpy as np

from odga.detectors.auto.views.dependency.corrections import BROKEN
from odga.detectors.auto.views.dependency.rules import Rule
from odga.detectors.auto.views.dependency.search import LOOSE, Coded
from odga.kernels.matrix import Array

_FEWEST_ROWS = 5


def find_exceptions(rule: Rule, coded: dict[str, Coded]) -> dict[str, Array]:
    """For some columns, the hashes of the values in whose rows the rule does not hold."""
    keys, values = (coded[name].hashes[coded[name].codes] for name in (rule.key, rule.column))
    votes = rule.votes(keys, values)
    is_judged = (votes.total > 0) & (values > BROKEN)
    breaks = is_judged & (votes.usual != values)
    found = {}
    for name, (hashes, codes) in coded.items():
        # Where errors are many they cluster by nature. A value that is no key's usual one is still outside the rule.
        if name == rule.key or (rule.error_rate > LOOSE and name != rule.column) or not breaks.any():
            continue
        broken = np.bincount(codes[breaks], minlength=len(hashes))
        if broken[2:].max() < _FEWEST_ROWS:
            continue
        is_cause = (broken >= _FEWEST_ROWS) & (broken >= 0.9 * np.bincount(codes[is_judged], minlength=len(hashes)))
        if name == rule.column:
            with_keys = np.unique(np.stack([codes[breaks], coded[rule.key].codes[breaks]]), axis=1)[0]
            is_cause &= (np.bincount(with_keys, minlength=len(hashes)) >= 3) & (broken >= 0.15 * broken.sum())
        if len(causes := hashes[is_cause & (hashes > BROKEN)]):
            found[name] = causes
            breaks = breaks & ~np.isin(hashes, causes)[codes]
    return found
