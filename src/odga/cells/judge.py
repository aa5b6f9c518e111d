"""The one learnt model that turns facts into chances. The scripts in `benchmarks/` write its weights."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from odga.kernels.chunks import cache_blocks
from odga.kernels.matrix import Array
from odga.stored import stored

UNKNOWN = np.float32(-1e30)  # stands for a fact that a cell lacks


class OddsShift(NamedTuple):
    """For the cells that have a certain fact. So new evidence can be learnt without moving any other cell."""

    mark: str
    least: float = 0  # To be out of step, or one of many in a long table, excuses no cell.

    def cells(self, facts: Mapping[str, Array]) -> Array:
        return np.flatnonzero(~np.isnan(facts.get(self.mark, np.nan)))


SHIFTS = {
    "recurring": OddsShift("recurrence: mean lift", -np.inf),
    "adjacent": OddsShift("adjacent: surprise"),
    "long": OddsShift("column: expected if long"),
}


@stored("forest")
@dataclass(frozen=True)
class Forest:
    """Boosted trees. The two children of a node stand side by side, and a leaf is its own first child."""

    facts: tuple[str, ...]
    roots: Array
    asked: Array  # for each node: the fact
    limits: Array  # above which a cell goes to the second child
    children: Array
    votes: Array  # of the leaves, in log odds
    depth: int

    def __call__(self, facts: Mapping[str, Array], n_cells: int) -> Array:
        return chances_of(self.log_odds(facts, n_cells))

    def log_odds(self, facts: Mapping[str, Array], n_cells: int) -> Array:
        if not n_cells:
            return np.empty(0)
        table, cells, odds = fact_table(facts, self.facts, n_cells), np.arange(n_cells), np.empty(n_cells)
        starts, children = self.asked.astype(np.intp) * n_cells, self.children.astype(np.intp)
        for block in cache_blocks(n_cells, len(self.roots)):
            nodes = self.roots[:, None]  # trees by cells
            for _ in range(self.depth):
                nodes = children.take(nodes) + (table.take(starts.take(nodes) + cells[block]) > self.limits.take(nodes))
            odds[block] = self.votes.take(nodes).sum(axis=0, dtype=np.float64)
        return odds


def chances_of(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def fact_table(facts: Mapping[str, Array], names: tuple[str, ...], n_cells: int) -> Array:
    """Facts by cells."""
    table = np.empty((len(names), n_cells), np.float32)
    for place, name in enumerate(names):
        table[place] = facts.get(name, np.nan)
    return np.asarray(np.fmax(table.clip(UNKNOWN / 2, -UNKNOWN, out=table), UNKNOWN, out=table))


@stored("judge")
@dataclass(frozen=True)
class Judge:
    """A model file holds its own copy, so that its scores outlive the next training."""

    first: Forest  # from a cell's own facts: a first chance that it is wrong
    wrong: Forest  # the same, with the proposal and the first chances of the row, the column and the table
    right: Forest  # the chance that the proposal is what a wrong cell should have been
    # What is added to the log odds of `wrong`, in turn:
    recurring: Forest | None = None  # in a column with many doubtful cells
    adjacent: Forest | None = None  # where a cell is out of step with the adjacent rows
    long: Forest | None = None  # where a long table's column has many cells of an odd shape

    def log_odds(self, facts: Mapping[str, Array], n_cells: int) -> Array:
        """That each cell is wrong, and those by which it ranks its row.

        The latter get half of each shift, since the errors of published tables count as right cells in training.
        """
        log_odds = np.tile(self.wrong.log_odds(facts, n_cells), (2, 1))
        for name, shift in SHIFTS.items():
            if (forest := getattr(self, name)) and len(cells := shift.cells(facts)):
                own = {fact: values[cells] for fact, values in {**facts, "log odds": log_odds[0]}.items()}
                log_odds[:, cells] += np.outer([1, 1 / 2], forest.log_odds(own, len(cells)).clip(shift.least))
        return log_odds


@cache
def trained_judge() -> Judge:
    with files(__package__).joinpath("judge.npz").open("rb") as file, np.load(file) as arrays:
        return judge_from(arrays)


def judge_from(arrays: Mapping[str, Array]) -> Judge:
    """Each is named after its forest and its field, such as "first.roots"."""

    def forest(head: str) -> Forest:
        facts, roots, asked, limits, children, votes, depth = (arrays[f"{head}.{each.name}"] for each in fields(Forest))
        return Forest(tuple(facts.tolist()), roots, asked, limits, children, votes, int(depth))

    return Judge(**{head.name: forest(head.name) for head in fields(Judge) if f"{head.name}.roots" in arrays})
