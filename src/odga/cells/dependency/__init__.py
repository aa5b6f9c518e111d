"""A value that is wrong for its key, or a label that is wrong for the measurements."""

from dataclasses import replace

import numpy as np

from odga.cells.cell_checks import CellChecks
from odga.cells.dependency.corrections import Corrections
from odga.cells.dependency.exceptions import find_exceptions
from odga.cells.dependency.labels import fit_labels
from odga.cells.dependency.rules import Rule
from odga.cells.dependency.search import find_pairs, repeating_columns
from odga.cells.dependency.sources import Sources
from odga.cells.dependency.tallies import tally
from odga.cells.dependency.voting import Rules, Spellings
from odga.cells.spelling import dirt_of
from odga.encode.table_cells import TableCells, WholeTable

MOST_KEYS = 500_000  # in all rules together; the most frequent stay
_ALIKE_BY_CHANCE = 5  # rows
_MOST_NAMED = 4  # columns in a lesson


def fit(table: WholeTable, rng: np.random.Generator, spelt: CellChecks) -> CellChecks | None:
    """`spelt` is the table's spelling view. One pass over all rows, if the sample shows any dependency."""
    rules, labels = _fit_rules(table, rng, spelt), fit_labels(table.sample, rng)
    keys: dict[str, str] = {}
    for rule in rules.rules if rules else ():
        keys.setdefault(rule.column, rule.key)
    lessons = [f"{column} follows from {key}" for column, key in keys.items()]
    lessons += [f"{check.column} follows from the measurements" for check in labels if check.column not in keys]
    if len(lessons) > _MOST_NAMED:
        lessons[_MOST_NAMED - 1 :] = [f"{len(lessons) - _MOST_NAMED + 1} more columns follow from others"]
    return CellChecks((rules, *labels) if rules else tuple(labels), tuple(lessons)) if lessons else None


def _fit_rules(table: WholeTable, rng: np.random.Generator, spelt: CellChecks) -> Rules | None:
    sample, doubts = table.sample, list(spelt.doubts(table.sample))
    corrections, dirt = Corrections.of(doubts, sample), dirt_of(doubts, len(sample))
    coded = repeating_columns(sample, corrections)
    if not (pairs := find_pairs(coded, dirt, rng)):
        return None
    corrections = corrections.only({name for pair in pairs for name in (pair.key, pair.column)})
    tallies = tally(table, pairs, corrections, Sources.find(pairs, sample, coded))
    measurements = {name for name, column in sample.columns.items() if column.role == "number" and not column.clock}
    rules = tuple(
        replace(rule, exceptions=find_exceptions(rule, sample, corrections, coded))
        for pair, counts in zip(pairs, tallies.pairs, strict=True)
        if (rule := Rule.of(pair, counts, pair.column in measurements, dirt, MOST_KEYS // len(pairs)))
    )
    rules = tuple(_wary_of_chance(rule, sample) if rule.key in measurements else rule for rule in rules)
    spellings = {
        name: Spellings.of(counts, np.concatenate(usual))
        for name, counts in sorted(tallies.spellings.items())
        if (usual := [rule.usual for rule in rules if rule.column == name])
    }
    return Rules(rules, spellings, corrections) if rules else None


def _wary_of_chance(rule: Rule, sample: TableCells) -> Rule:
    """A number with decimals names nothing: two products may cost 2.09."""
    keys = sample.numbers(rule.key)
    return replace(rule, caution=rule.caution + _ALIKE_BY_CHANCE) if (np.floor(keys) < keys).any() else rule
