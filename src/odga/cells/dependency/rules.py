"""One key's rule for one column: the usual value of each key, and how far it can be trusted."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.cell_checks import places_in
from odga.cells.dependency.corrections import BLANK, BROKEN
from odga.cells.dependency.search import LOOSE, Pair
from odga.kernels.matrix import Array
from odga.stored import stored

_CLUMPING = 4.0  # the shape of the negative binomial that the errors of a key follow
_MOST_FREE_KEYS = 0.1
_ERRORS_PER_TYPO = 10  # in a column: the share of wrong cells that the table's dirt accounts for
_CAUTION_PER_BREACH = 60  # Where one row in twenty breaks a rule, it takes four others to doubt one.
_FEW_BLANKS = 0.005
_LOOSE_FOR_NUMBERS = 0.02  # Measurements often nearly follow from one another, and are never changed to an estimate.


class Votes(NamedTuple):
    """What a rule says of some rows."""

    usual: Array  # the key's value
    support: Array  # the rows that have it
    total: Array  # the rows of the key; 0 if it is unknown
    strength: Array  # the chance that the usual value is this row's true one, if its key is right. 0 says nothing.


@stored("rule")
@dataclass(frozen=True)
class Rule:
    key: str
    column: str
    keys: Array  # sorted hashes. The next five arrays have an entry for each.
    usual: Array
    support: Array
    total: Array
    trust: Array  # the chance that the key has only one right value
    blank_trust: Array  # and that a blank is wrong for it
    rivals: Array  # sorted hashes of a key together with another value that it has more than once
    rival_counts: Array
    error_rate: float
    repairs: bool  # A rule that is often broken, or a dirty key, shows that a cell is wrong, but not what is right.
    exceptions: dict[str, Array] = field(default_factory=dict)  # the values of columns where the rule does not hold
    caution: float = 0.5  # as if this many more rows spoke against each usual value

    @classmethod
    def of(cls, pair: Pair, counts: pl.DataFrame, is_number: bool, dirt: float, most_keys: int) -> "Rule | None":
        """From the pair's tally."""
        value = pl.col("value")
        counts = counts.with_columns(votes=value != int(BROKEN) if pair.blank_is_value else value > int(BROKEN))
        keys = _usual_values(counts)
        support, voters, total, blanks = (keys[name].to_numpy() for name in ("support", "voters", "total", "blanks"))
        if total.max(initial=0) < 3:
            return None
        shares = (keys["usual_weight"] / keys["weight"]).to_numpy()
        strays = np.rint(voters * (1 - shares)).astype(np.int64)
        trust, error_rate = _trust(strays, voters), float(1 - support.sum() / voters.sum())
        sloppiness = _ERRORS_PER_TYPO * dirt
        unexplained = max(error_rate - sloppiness, 0)
        if error_rate > LOOSE:  # Then a few rows may agree by chance.
            trust *= (support >= 3) & (shares >= 0.25)
        blank_trust = trust
        if not pair.blank_is_value:
            # Many blanks are the mark of an optional field, and no errors.
            blank_trust = trust * _trust(blanks, total) * (blanks.sum() <= (_FEW_BLANKS + sloppiness) * total.sum() + 1)
        keys = keys.with_columns(trust=trust, blank_trust=blank_trust).filter(pl.col("trust") > 0.1)
        keys = keys.top_k(most_keys, by=["total", "key"]).sort("key")
        if keys.is_empty():
            return None
        rivals, rival_counts = _rivals(counts, keys, most_keys)
        # In a tidy table, breaches are likely to be proper if they repeat within their keys, or are of a yes or no.
        is_repeated = rival_counts.sum() > (0.5 * error_rate + sloppiness) * voters.sum()
        may_be_proper = is_repeated or (unexplained > 0 and keys["usual"].n_unique() <= 2)
        return cls(
            pair.key,
            pair.column,
            keys=keys["key"].to_numpy(),
            usual=keys["usual"].to_numpy(),
            support=keys["support"].to_numpy().astype(np.float32),
            total=keys["total"].to_numpy().astype(np.float32),
            trust=keys["trust"].to_numpy().astype(np.float32),
            blank_trust=keys["blank_trust"].to_numpy().astype(np.float32),
            error_rate=error_rate,
            repairs=dirt <= LOOSE and not may_be_proper and error_rate <= (_LOOSE_FOR_NUMBERS if is_number else LOOSE),
            rivals=rivals,
            rival_counts=rival_counts,
            caution=cls.caution + _CAUTION_PER_BREACH * unexplained,
        )

    def disagrees(self, keys: Array, values: Array) -> Array:
        places, is_known = places_in(self.keys, keys)
        return np.asarray(is_known & (self.usual[places] != values))

    def votes(self, keys: Array, values: Array) -> Votes:
        places, is_known = places_in(self.keys, keys)
        usual, support = self.usual[places], self.support[places].astype(float)
        rival, is_rival = places_in(self.rivals, _together(keys, values))
        # The row may be among those counted, and does not vouch for itself.
        others, alike = support - (usual == values), np.zeros(len(keys))
        alike[is_rival] = np.maximum(self.rival_counts[rival[is_rival]] - 1, 0)
        trust = is_known * np.where(values == BLANK, self.blank_trust[places], self.trust[places])
        trust *= (usual == values) | (alike + 1 < support)  # A tie says nothing.
        return Votes(usual, support, is_known * self.total[places], trust * others / (others + alike + self.caution))


def _usual_values(counts: pl.DataFrame) -> pl.DataFrame:
    """The keys in which at least two rows agree."""
    n = pl.col("n")
    is_blank = pl.col("value") == int(BLANK)
    voting = {"voters": (n * pl.col("votes")).sum(), "weight": (pl.col("weight") * pl.col("votes")).sum()}
    totals = counts.group_by("key").agg(total=n.sum(), blanks=(n * is_blank).sum(), **voting)
    tops = counts.filter("votes", n >= 2).sort("weight", "value", descending=True).unique("key", keep="first")
    return tops.select("key", usual="value", support="n", usual_weight="weight").join(totals, on="key").sort("key")


def _rivals(counts: pl.DataFrame, keys: pl.DataFrame, most: int) -> tuple[Array, Array]:
    rivals = (
        counts.filter("votes", pl.col("n") >= 2)
        .join(keys.drop("weight"), on="key")
        .filter(pl.col("value") != pl.col("usual"))
    )
    rivals = rivals.top_k(most, by=["n", "key", "value"])
    hashes = _together(rivals["key"].to_numpy(), rivals["value"].to_numpy())
    # In rows of the weight that the usual value's have.
    rows = (rivals["support"] * rivals["weight"] / rivals["usual_weight"]).to_numpy().astype(np.float32)
    order = np.argsort(hashes)
    return hashes[order], rows[order]


def _together(keys: Array, values: Array) -> Array:
    return keys * np.uint64(3) + values


def _trust(strays: Array, rows: Array) -> Array:
    """For each key, the chance that its strays are errors, and not values of its own.

    Errors fall on all keys at about one rate. A key with several right values may have any share of strays.
    """
    cases, places, n_keys = np.unique(strays << 32 | rows, return_inverse=True, return_counts=True)
    strays, rows = cases >> 32, cases & 0xFFFFFFFF
    ways = np.array([math.lgamma(n + _CLUMPING) - math.lgamma(_CLUMPING) - math.lgamma(n + 1) for n in strays.tolist()])
    by_nature = np.where(strays > 0, 1 / (0.6 * rows), 1 / (1 + rows))
    rate, free = np.median((strays / rows)[places]), _MOST_FREE_KEYS / 2
    for _ in range(15):
        mean = rate * rows + 0.03 * np.minimum(rows, 10)  # A stray or two are never a surprise.
        by_error = np.exp(ways - _CLUMPING * np.log1p(mean / _CLUMPING) - strays * np.log1p(_CLUMPING / mean))
        trust = (1 - free) * by_error / ((1 - free) * by_error + free * by_nature)
        rate = (n_keys * trust * strays).sum() / ((n_keys * trust * rows).sum() + 1e-9)
        free = min(((n_keys * (1 - trust)).sum() + 0.1) / (n_keys.sum() + 2), _MOST_FREE_KEYS)
    return np.asarray(trust[places])
