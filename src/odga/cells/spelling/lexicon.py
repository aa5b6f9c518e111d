"""Which rare spellings are typing errors for frequent ones.

Two accounts of such a value are weighed: that it is an error, at the rate that the column shows for that kind of edit;
and that it is one of the column's rare proper values, and close to a frequent one by chance.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.cell_checks import places_in
from odga.cells.spelling.edits import Edit, edit_between, may_be_one_edit_away, nearest
from odga.cells.suspects import SUSPECT
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes, level_keys
from odga.stored import stored

MOST_SPELLINGS = 2000
_FEWEST_ROWS = 3  # of a spelling that others are corrected to; it is also that many times as frequent as they
_COINCIDENCES = 4
_FEW_VALUES = 100
_LONGEST = 1500  # characters

# For each edit: its share of typing errors, and the chance that a proper value is that close to another.
_PRIORS = {
    Edit.SWAP: (0.2, 0.0002),
    Edit.GAP: (0.4, 0.001),
    Edit.NEAR_KEY: (0.15, 0.004),
    Edit.OTHER_KEY: (0.05, 0.03),
    Edit.ENDING: (0.05, 0.05),
    Edit.SEVERAL: (0.02, 0.2),
    Edit.MARK: (0.15, 0.5),
    Edit.DIGIT: (0.002, 0.5),
}
_SHARES, _CHANCES = np.array([_PRIORS[edit] for edit in Edit]).T
_LENGTHS, _CROWDING = (5, 10), np.array([25, 1, 0.3])  # Short values have more neighbours by chance.
_IS_TELLING = np.array([edit < Edit.OTHER_KEY for edit in Edit])  # These edits prove that a column is mistyped,
_IS_SERIAL = np.array([edit >= Edit.MARK for edit in Edit])  # and these never do, however many there are.


class Neighbours(NamedTuple):
    """Values that are close to a frequent spelling."""

    places: Array  # among the values that were asked about
    meant: Array  # the spelling's place
    edits: Array
    lengths: Array  # of the spelling
    at_ends: Array  # whether the first or the last character differs

    @classmethod
    def of(cls, keys: pl.Series, spellings: pl.Series) -> "Neighbours":
        meant = nearest(keys, spellings)
        places = np.flatnonzero(meant >= 0)
        right = spellings.gather(meant[places])
        edits = np.array(list(map(edit_between, keys.gather(places).to_list(), right.to_list())), int)
        typed = keys.gather(places)
        at_ends = (typed.str.head(1) != right.str.head(1)) | (typed.str.tail(1) != right.str.tail(1))
        return cls(places, meant[places], edits, right.str.len_chars().to_numpy(), at_ends.to_numpy())


class Slip(NamedTuple):
    meant: str
    n_seen: int  # times of that spelling in the sample
    confidence: float


@stored("lexicon")
@dataclass(frozen=True)
class Lexicon:
    spellings: pl.Series  # the frequent values as they are mostly written, the most frequent first
    counts: Array
    odds: Array  # edits by classes of length: of a typing error, for each time that the spelling was seen
    seen: Array  # sorted hashes of the values that fitting judged by more than their spelling
    seen_confidences: Array
    lengths: tuple[int, ...] = _LENGTHS
    most_confident: float = 0.999
    # Names often differ at an end, as Omsk and Tomsk do. That is a sure slip only in a column with several others.
    most_confident_at_ends: float = 0.85
    several: int = 3

    @classmethod
    def fit(cls, texts: pl.Series, counts: Array, dirt: float) -> "Lexicon | None":
        """From distinct texts. `dirt` is the share of typing errors that the table leads one to expect."""
        if counts.max(initial=0) < 2:
            return None
        levels = _levels(texts, counts)
        keys, counts = levels["key"], levels["n"].to_numpy()
        frequent = np.flatnonzero(counts >= _FEWEST_ROWS)[:MOST_SPELLINGS]
        if not len(frequent):
            return None
        for _ in range(2):  # Errors that recur are frequent too. The second round goes without them.
            odds, confidences = _weigh(Neighbours.of(keys, keys.gather(frequent)), counts, counts[frequent], dirt)
            if not (is_misspelt := confidences[frequent] >= SUSPECT).any():
                break
            frequent = frequent[~is_misspelt]
        kept = np.flatnonzero((counts > 1) | (confidences >= SUSPECT))
        hashes = key_hashes(keys.gather(kept))
        order = np.argsort(hashes)
        return cls(levels["text"].gather(frequent), counts[frequent], odds, hashes[order], confidences[kept[order]])

    def sparing(self, proper: Array) -> "Lexicon":
        """With these hashes of the sample's values taken as right."""
        return replace(self, seen_confidences=np.where(np.isin(self.seen, proper), 0, self.seen_confidences))

    def slips(self, texts: pl.Series) -> dict[int, Slip]:
        """By the text's place."""
        asked = np.flatnonzero(~texts.is_in(self.spellings.implode()).to_numpy())
        if not len(asked):
            return {}
        keys = level_keys(texts.gather(asked))
        hashes = key_hashes(keys)
        places, is_seen = places_in(self.seen, hashes)
        known = np.where(is_seen, self.seen_confidences[places], np.nan)
        is_open = ~(known < SUSPECT) & (hashes != 0)
        if len(keys) > _FEW_VALUES and not self._allows_several_edits:
            is_open &= is_seen | may_be_one_edit_away(keys, self._keys)
        near = Neighbours.of(keys.filter(is_open), self._keys)
        asked, known = asked[is_open][near.places], known[is_open][near.places]
        odds = self.odds[near.edits, np.digitize(near.lengths, self.lengths)] * self.counts[near.meant]
        confidences = np.minimum(np.where(np.isnan(known), odds / (1 + odds), known), self.most_confident)
        if np.count_nonzero(self.seen_confidences >= SUSPECT) < self.several:
            confidences[near.at_ends] = confidences[near.at_ends].clip(max=self.most_confident_at_ends)
        found = np.flatnonzero(confidences >= SUSPECT)
        meant = near.meant[found]
        slips = map(Slip, self.spellings.gather(meant), self.counts[meant].tolist(), confidences[found].tolist())
        return dict(zip(asked[found].tolist(), slips, strict=True))

    @property
    def _allows_several_edits(self) -> bool:
        """Whether a new value that is more than one edit from a spelling could be doubted at all."""
        return bool(self.odds[Edit.SEVERAL :].max() * self.counts[0] >= 1)

    @cached_property
    def _keys(self) -> pl.Series:
        return level_keys(self.spellings)


def _levels(texts: pl.Series, counts: Array) -> pl.DataFrame:
    """Each level's key, count and commonest spelling, the most frequent first."""
    return (
        pl.LazyFrame({"text": texts, "key": level_keys(texts), "n": counts.astype(np.int64)})
        .filter(pl.col("key").str.len_chars().is_between(1, _LONGEST))
        .sort("n", "text", descending=[True, False])
        .group_by("key")
        .agg(pl.first("text"), pl.sum("n"))
        .sort("n", "key", descending=[True, False])
        .collect()
    )


def _weigh(near: Neighbours, counts: Array, frequent: Array, dirt: float) -> tuple[Array, Array]:
    """`Lexicon.odds`, and the chance that each level is a typing error; each estimated from the other in turn."""
    own, theirs, edits = counts[near.places], frequent[near.meant], near.edits
    cell, total = (edits, np.digitize(near.lengths, _LENGTHS)), frequent.sum()
    is_rarer = theirs >= _FEWEST_ROWS * own
    # Neighbours of like frequency are both proper, and show how crowded the column is.
    peers = np.zeros((len(Edit), len(_CROWDING)))
    np.add.at(peers, cell, ~is_rarer & (own >= 2) & (_FEWEST_ROWS * own > theirs))
    chances = np.minimum(_CHANCES[:, None] * np.where(_IS_SERIAL[:, None], 1, _CROWDING), 0.5)
    chances = np.maximum(chances, peers / (np.count_nonzero(counts >= 2) + 5))

    # Several proper names may each be one odd letter from another. Only what exceeds that shows such errors.
    n_rare = np.count_nonzero(counts < _FEWEST_ROWS)
    n_near, by_chance = np.bincount(edits, is_rarer, len(Edit)), np.bincount(edits, is_rarer * chances[cell], len(Edit))
    excess = 1 - (_COINCIDENCES * (not dirt) + by_chance * n_rare / np.maximum(n_near, 1)) / np.maximum(n_near, 1)
    proof = np.where(_IS_TELLING, 1, ~_IS_SERIAL * np.maximum(excess, 0))

    weights = 0.5 * (is_rarer & _IS_TELLING[edits])
    for _ in range(8 if is_rarer.any() else 1):
        found = np.bincount(edits, weights * own, len(Edit))
        expected = 0.5 + 0.3 * dirt * total + found[_IS_TELLING].sum()
        rates = (_SHARES * expected + found * proof) / (2 * total)
        n_proper = n_rare - weights[~_IS_SERIAL[edits] & (own < _FEWEST_ROWS)].sum()
        odds = rates[:, None] * len(frequent) / (max(n_proper, 1) * chances)
        # A value does not vouch for itself, and the very same error is seldom made often.
        itself = weights * own * (_SHARES * _IS_TELLING + proof)[edits] / (2 * total)
        recurrence = np.where(_IS_SERIAL, rates.sum(), rates)[edits] - itself
        repeats = (own - 1) / (0.5 + theirs * (0.002 + 6 * recurrence / near.lengths))
        each = is_rarer * odds[cell] * theirs * (1 - itself / rates[edits]) / (1 + repeats**2)
        weights = each / (1 + each)
    confidences = np.zeros(len(counts))
    confidences[near.places] = weights
    return odds, confidences
