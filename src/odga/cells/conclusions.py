"""From the judge's chances to suspects: the reason, the suggestion, and whether that is proven."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import compress

import numpy as np

from odga.cells.expectation import ODD
from odga.cells.expectations import TELLING_FIRST
from odga.cells.hearing import Hearing, Witness
from odga.cells.judging import Judged
from odga.cells.proofs import proof_of
from odga.cells.proposals import BLANK
from odga.cells.slips import NUMBER_SLIPS, TEXT_SLIPS
from odga.cells.suspects import SUSPECT, CellKind, Proof, Remark, Suspect
from odga.kernels.matrix import Array
from odga.surprise import FENCE

_LEAST_BLAMED = FENCE - 1  # surprise


def suspects_of(judged: Judged, surprises: Array) -> Iterator[Suspect]:
    hearing, speakers, kinds = judged.hearing, _speakers(judged), kinds_of(judged)
    relations, alternatives = [each.expectation.relation for each in hearing.witnesses], _alternatives(hearing)
    # Of two rows with one identifier, one is right. The list of repeated rows names the later one.
    is_shared = (kinds == CellKind.DUPLICATE) & (hearing.column not in hearing.rows.table.columns)
    is_suggested = judged.right >= SUSPECT
    # A guess from the row is not the spelling that a lexicon's reason names.
    is_typo = np.array([each.expectation.kind is CellKind.TYPO for each in hearing.witnesses])[speakers]
    is_guess = is_typo & np.equal(judged.proposals.facts.get("proposal: slips", 1), 0)
    for cell in np.flatnonzero((surprises > _LEAST_BLAMED) | (judged.wrong >= SUSPECT)).tolist():
        speaker, suggestion = speakers[cell], judged.proposals.texts[cell]
        suggestion = suggestion if is_suggested[cell] and not (suggestion and is_guess[cell]) else None
        yield Suspect(
            int(judged.rows[cell]),
            hearing.column,
            float(surprises[cell]),
            kinds[cell],
            float(judged.wrong[cell] / (1 + is_shared[cell])),
            suggestion,
            partial(_remark, hearing, speaker, cell),
            Proof.NONE if suggestion is None or judged.wrong[cell] < SUSPECT else proof_of(judged, cell),
            relations[speaker],
            alternatives[cell],
            hearing.witnesses[speaker].column == hearing.column and hearing.readings[speaker].is_direct,
        )


def _remark(hearing: Hearing, speaker: int, cell: int) -> Remark:
    witness, rows = hearing.witnesses[speaker], hearing.rows
    with np.errstate(all="ignore"):
        remark = hearing.readings[speaker].remark(cell)
    if (other := witness.column) != hearing.column:  # The cell is the key of the one that the witness spoke of.
        words = f"{other} is {rows.shown(other, cell) or 'blank'} here, but {remark.words}"
        return Remark(words, f"does not fit {other}")
    if remark.direction and witness.family in ("range", "others"):
        own = (each.expectation.keys for each in hearing.witnesses if each.column == hearing.column)
        if keys := next((names for names in own if names and not any(map(rows.is_measured, names))), ()):
            return replace(remark, words=f"{remark.words} (this row: {rows.group_name(keys, cell)})")
    return remark


def _alternatives(hearing: Hearing) -> list[frozenset[str]]:
    """For each cell: the columns that all its objectors consult."""
    consulted = [frozenset(each.expectation.consulted_for(each.column)) for each in hearing.witnesses]

    @cache
    def common(objects: tuple[bool, ...]) -> frozenset[str]:
        return frozenset.intersection(*compress(consulted, objects)) if any(objects) else frozenset()

    return [common(tuple(objects)) for objects in (hearing.misfits > ODD).T.tolist()]


def _explained_away(suspects: list[Suspect]) -> Iterator[Suspect]:
    """A cell that only contradicts a surer one is right if that is wrong. To mend both would break the row again."""
    listed: dict[int, list[Suspect]] = {}
    for each in sorted(suspects, key=lambda each: -each.confidence):
        surer = listed.setdefault(each.row, [])
        if cause := next((other for other in surer if other.column in each.alternatives), None):
            each = each._replace(confidence=min(each.confidence, (1 - cause.confidence) * SUSPECT), proof=Proof.NONE)
        if each.confidence >= SUSPECT:
            surer.append(each)
        yield each


def worth_telling(suspects: list[Suspect]) -> list[Suspect]:
    """One contradiction is told once: beside a row's leading cell stand only listed ones, or else its rivals."""
    suspects = list(_explained_away(suspects))
    ranked = sorted(suspects, key=lambda each: (each.surprise, each.is_direct, each.confidence))
    leads = {each.row: each for each in ranked}
    listed = {each.row for each in suspects if each.confidence >= SUSPECT}

    def is_rival(each: Suspect) -> bool:
        is_level = each.surprise == leads[each.row].surprise
        is_same_order = each.relation and each.relation.kind == "order" and each.relation == leads[each.row].relation
        return is_level and each.row not in listed and each.is_direct and not is_same_order

    return [each for each in suspects if each.confidence >= SUSPECT or leads[each.row] is each or is_rival(each)]


def kinds_of(judged: Judged) -> Array:
    """That of the slip, if one is suggested and says more than the witness."""
    hearing, speakers = judged.hearing, _speakers(judged)
    kinds = np.array(
        [witness.expectation.kind_in(hearing.rows, hearing.column) for witness in hearing.witnesses], object
    )[speakers]
    for cell in np.flatnonzero(judged.right >= SUSPECT).tolist():
        kinds[cell] = _SLIP_KINDS.get(judged.proposals.sources[cell]) or kinds[cell]
    if hearing.rows.is_measured(hearing.column):
        is_unexplained = (judged.right < SUSPECT) | (kinds == CellKind.DEPENDENCY)
        kinds[np.isinf(hearing.rows.parsed(hearing.column)) & is_unexplained] = CellKind.UNREADABLE
    kinds[(hearing.rows.keys(hearing.column) == 0) & (kinds == CellKind.DEPENDENCY)] = CellKind.MISSING
    return kinds


_SLIP_KINDS: dict[str | None, CellKind | None] = {name: slip.kind for name, slip in (NUMBER_SLIPS | TEXT_SLIPS).items()}
_SLIP_KINDS[BLANK] = CellKind.UNKNOWN


def _speakers(judged: Judged) -> Array:
    """For each cell, the most telling witness that objects. One that the suggestion would content comes first."""
    hearing, misfits = judged.hearing, np.nan_to_num(judged.hearing.misfits).clip(max=ODD**2)
    order = np.array([[_place_to_speak(each, hearing.column)] for each in hearing.witnesses])
    is_mended = judged.proposals.is_settled & (judged.right >= SUSPECT)
    is_code = np.array([source == BLANK for source in judged.proposals.sources]) & (judged.right >= SUSPECT)
    tells_of_code = is_code & [[each.family == "range"] for each in hearing.witnesses]
    # A suggestion that no slip explains needs the words of the witness that named it.
    is_named = np.array([[each.family] for each in hearing.witnesses]) == np.array(judged.proposals.sources, str)
    is_named &= (judged.right >= SUSPECT) & (judged.proposals.facts.get("proposal: slips", 1) == 0)
    # A witness that hardly objects does not speak before one that does so strongly.
    is_strong = 2 * misfits >= misfits.max(axis=0)
    keys = -misfits, order, ~is_named, ~is_strong, ~(is_mended | is_named), ~tells_of_code, misfits <= ODD
    return np.asarray(np.lexsort(np.broadcast_arrays(*keys), axis=0)[0])


def _place_to_speak(witness: Witness, column: str) -> int:
    """A mere tendency of a key or an order comes after the others, and so does whatever speaks of another cell."""
    is_late = witness.column != column or (witness.family in ("follows", "order") and not witness.expectation.relation)
    return TELLING_FIRST.index(witness.expectation.family) + len(TELLING_FIRST) * (is_late + (witness.column != column))
