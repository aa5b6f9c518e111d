"""All that overrules the judge: facts that hold however usual a cell looks, and however many others are like it."""

from functools import reduce

import numpy as np

from odga.cells.hearing import Hearing, Numbers
from odga.cells.proposals import Proposals
from odga.cells.suspects import SUSPECT
from odga.kernels.matrix import Array

SURE = 0.9
_LEAST_CHANCES = {
    "second unit: is in it": SURE,
    "shape: error message": SURE,
    "spelling: respelt": (1 + SUSPECT) / 2,  # not sure, so that a habit of writing flags few rows
    "order: breaks firm rule": SUSPECT / 2,  # Such a row is as likely wrong as right, and has two cells to blame.
    "others: breaks firm rule": SUSPECT / 2,
}


def least_chances(facts: Numbers) -> Array:
    return np.asarray(reduce(np.maximum, (_holds(facts, name) * chance for name, chance in _LEAST_CHANCES.items())))


def chances_wrong(learnt: Array, facts: Numbers) -> Array:
    """An unreadable cell that is surely wrong gets 1, so that it fails a check at any threshold."""
    chances = np.maximum(learnt, least_chances(facts))
    is_well_formed = 2 * facts.get("shape: letters share", 0) > 1  # as 30 February is
    return np.where(_holds(facts, "shape: unreadable") & (is_well_formed | (chances >= SURE)), 1, chances)


def chances_right(learnt: Array, hearing: Hearing, proposals: Proposals) -> Array:
    """A mere respelling is right, and so is a moved point that undoes a second unit. What upsets a formula is not."""
    facts, of_units = proposals.facts, [witness.family == "second unit" for witness in hearing.witnesses]
    is_moved_back = (hearing.misfits[of_units] > 0).any(axis=0) & _holds(facts, "proposal: from point")
    chances = np.maximum(learnt, SUSPECT * (is_moved_back & np.equal(facts.get("proposal: left objecting", 0), 0)))
    formulas = [witness.family == "formula" for witness in hearing.witnesses]
    upsets_formula = ((hearing.misfits == 0) & ~proposals.is_settled)[formulas].any(axis=0)
    return np.asarray(np.maximum(chances * ~upsets_formula, proposals.keeps_meaning))


def _holds(facts: Numbers, name: str) -> Array:
    return np.asarray(np.equal(facts.get(name, 0), 1))
