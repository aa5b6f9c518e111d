"""Contexts are chosen on the sample. Their figures come from all rows, in one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeGuard

import numpy as np

from odga.cells.context.candidates import Candidates
from odga.cells.context.dates import Order, Sequel
from odga.cells.context.formula_search import find_formulas
from odga.cells.context.number_plans import CurvePlan
from odga.cells.context.number_rule import NumberRule
from odga.cells.context.planning import plan
from odga.cells.context.rule import Rule, key_of
from odga.cells.context.tally import Plan, Tallier, frequent_keys, merge_batches, tally_batch
from odga.cells.context.view import ContextView, KeyedRules, grouped
from odga.encode.table_cells import TableCells, WholeTable
from odga.surprise import FENCE

_FEWEST_ROWS = 10
_HEAVY_SHARE, _FEW_ROWS = 0.005, 5
_WHOLE_TABLE = np.ones(1, np.int64)


def fit(table: WholeTable, rng: np.random.Generator) -> ContextView | None:
    if len(table.sample) < _FEWEST_ROWS:
        return None
    sample = grouped(table.sample, (), _WHOLE_TABLE)
    candidates = Candidates(sample)
    formulas = find_formulas(sample, candidates.numbers, rng)
    plans = plan(candidates, [rule.formula for rule in formulas], table.n_rows, rng)
    orders = [Order.fit(sample, gap.partner, gap.column) for gap in candidates.spans(candidates.dates)]
    given = candidates.given("time")
    timelines = dict.fromkeys(
        [*candidates.dates, *candidates.years, *(time.column for time in candidates.times if time.column in given)]
    )
    rules: list[Rule] = [*formulas, *filter(None, orders), *(Sequel.fit(sample, time) for time in timelines)]
    found = [
        each
        for each in (
            KeyedRules((), _WHOLE_TABLE, tuple(rules)),
            *_tempered(list(_gathered(table, plans)), table.sample),
        )
        if each.rules
    ]
    return ContextView(tuple(found)) if found else None


def _tempered(contexts: list[KeyedRules], sample: TableCells) -> list[KeyedRules]:
    """Each heavy tail lets some proper rows through. Together they may flag few more than the worst one alone."""

    def is_heavy(rule: Rule) -> TypeGuard[NumberRule]:
        return isinstance(rule, NumberRule) and not rule.tail.is_light

    surprises = np.array(
        [
            rule.surprise(grouped(sample, each.keys, each.hashes))
            for each in contexts
            for rule in filter(is_heavy, each.rules)
        ]
    )
    if len(surprises) < 2:
        return contexts
    n_flagged = int(max(_HEAVY_SHARE * len(sample), np.sum(surprises > FENCE, axis=1).max(), _FEW_ROWS))
    excess = max(float(np.sort(np.fmax.reduce(surprises, initial=0))[-n_flagged - 1]) - FENCE, 0)
    return [
        replace(each, rules=tuple(r.lowered(excess) if is_heavy(r) else r for r in each.rules)) for each in contexts
    ]


def _gathered(table: WholeTable, plans: Sequence[Plan]) -> Iterator[KeyedRules]:
    talliers = [
        Tallier(keys, tuple(each for each in plans if each.keys == keys), np.unique(key_of(table.sample, keys)))
        for keys in dict.fromkeys(each.keys for each in plans)
    ]
    work = partial(tally_batch, talliers)
    # The sample tells enough of the whole table's gaps and hours.
    needs_all_rows = any(each.keys or isinstance(each, CurvePlan) for each in plans)
    merged = merge_batches(talliers, table.map(work) if needs_all_rows else [work(table.sample)])
    for tallier, (counts, *tallies) in zip(talliers, merged, strict=True):
        if len(hashes := frequent_keys(counts)):
            sample = grouped(table.sample, tallier.keys, hashes)
            rules: list[Rule] = []
            for each, tally in zip(tallier.plans, tallies, strict=True):
                rules += each.rules(tally.among(hashes), len(hashes), sample, len(plans))
            yield KeyedRules(tallier.keys, hashes, tuple(rules))
