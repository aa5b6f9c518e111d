"""A broken rule says that its key or its value is wrong. The row's other rules tell which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from odga.cells.dependency.corrections import BROKEN
from odga.cells.dependency.rules import Rule, Votes
from odga.kernels.matrix import Array
from odga.stored import stored


@stored("doubt of keys")
@dataclass(frozen=True)
class KeyDoubt:
    odds: float = 0.05  # that the key is the wrong one, if nothing else is known
    mutual_odds: float = 0.75  # more, if the value's own rule blames the key
    least_error_rate: float = 0.01
    chance_agreement: float = 0.1

    def weighed(self, rules: Sequence[Rule], votes: Sequence[Votes], values: dict[str, Array]) -> list[Votes]:
        """A key that is at odds with several columns is itself the likelier error, and its votes count for less."""
        against: dict[str, dict[str, Array]] = {}  # for each column and partner: log odds that the column is wrong
        blamed = {}
        for rule, vote in zip(rules, votes, strict=True):
            says, differs = vote.strength * (values[rule.column] > BROKEN), vote.usual != values[rule.column]
            blamed[rule.key, rule.column] = says * differs
            ratio = np.where(differs, 1 / (rule.error_rate + self.least_error_rate), self.chance_agreement)
            odds = np.log1p(says * (ratio - 1))
            for name, partner in ((rule.key, rule.column), (rule.column, rule.key)):
                earlier = against.setdefault(name, {}).get(partner, odds)
                against[name][partner] = np.where(abs(odds) > abs(earlier), odds, earlier)
        weighed = []
        for rule, vote in zip(rules, votes, strict=True):
            others = sum(odds for partner, odds in against[rule.key].items() if partner != rule.column)
            prior = self.odds + self.mutual_odds * blamed.get((rule.column, rule.key), 0)
            # Wrong keys break all the key's rules, so they are no commoner than breaches of its tightest.
            tightest = min(other.error_rate for other in rules if other.key == rule.key) + self.least_error_rate
            prior *= tightest / (rule.error_rate + self.least_error_rate)
            odds = prior * np.exp(np.minimum(others, 50)) * (vote.usual != values[rule.column])
            weighed.append(vote._replace(strength=vote.strength / (1 + odds)))
        return weighed
