"""One wrong cell can upset several rules. Their doubts become one suspect for each cell."""

from collections import Counter
from typing import NamedTuple

from odga.cells.suspects import Suspect
from odga.surprise import FENCE


class Doubt(NamedTuple):
    suspect: Suspect
    columns: tuple[str, ...]  # all that its rule might have blamed
    keys: tuple[str, ...]


def reconciled(doubts: list[Doubt]) -> list[Suspect]:
    """The surest rule speaks for a cell, with the highest surprise of any."""
    # A rule about two cells can hardly tell which is wrong, so it sides with a rule that can.
    pinned = {(s.row, s.column) for s, columns, _ in doubts if len(columns) != 2 and s.surprise > FENCE}
    doubts = [_readdressed(doubt, pinned) for doubt in doubts]
    # Where several cells of a row are odd for one key, the key may be what is wrong.
    n_odd = Counter((row, keys) for row, keys, _ in {(s.row, keys, s.column) for s, _, keys in doubts})
    found: dict[tuple[int, str], Suspect] = {}
    for suspect, _, keys in doubts:
        if keys:
            suspect = suspect._replace(confidence=suspect.confidence / n_odd[suspect.row, keys])
        rival = found.get((suspect.row, suspect.column), suspect)
        surest = max(rival, suspect, key=lambda each: each.confidence)
        found[suspect.row, suspect.column] = surest._replace(surprise=max(rival.surprise, suspect.surprise))
    return list(found.values())


def _readdressed(doubt: Doubt, pinned: set[tuple[int, str]]) -> Doubt:
    named = [column for column in doubt.columns if (doubt.suspect.row, column) in pinned]
    if not named or doubt.suspect.column in named:
        return doubt
    return doubt._replace(suspect=doubt.suspect._replace(column=named[0], confidence=0.0))
