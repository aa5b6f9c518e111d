"""`odga rules`: the rules that a table keeps, as a file to read and edit."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import tomlkit

from odga.cells.table_views import TableViews
from odga.encode.table_cells import FrameScan, TableCells, WholeTable
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.rules.file import rules_of
from odga.rules.proposals import proposals
from odga.rules.ruleset import Rules
from odga.rules.whole_file import keyed_breaches

_SURE = 0.9  # A breach at a cell that is doubted this much speaks for the rule.
_UNEXPLAINED = 0.002  # of the rows, that may break the rules at other cells
_HEAD = """\
# The rules that this table keeps. Edit them, and use them with --rules. A breach of any of them flags its row.
# A column takes role, min, max, values, pattern, unknown, fine, blank and repair.
# A [[rules]] entry takes check, unique, follows or found_in. With enabled = false, odga does not learn it either.
"""


class Draft(NamedTuple):
    column: str | None  # None for an entry of [[rules]]
    keys: dict[str, Any]
    rules: Rules


def drafted(table: WholeTable, views: TableViews, cells: pl.DataFrame) -> tuple[str, int]:
    """The file's text, and how many rules it has. `cells` are the suspect ones of the sample."""
    sample, sure = table.sample, cells.filter(pl.col("confidence") >= _SURE)
    wanted: list[tuple[str | None, dict[str, Any]]] = []
    for name in (name for name in sample.schema.roles if name in sample):
        is_doubted = np.isin(np.arange(len(sample)), sure.filter(column=name)["row"])
        wanted += [(name, {key: value}) for key, value in proposals(sample, name, is_doubted)]
    wanted += [(None, {"unique": [name]}) for name, role in sample.schema.roles.items() if role == "identifier"]
    drafts = _kept([draft for each in wanted if (draft := _bound(*each, table))], sample, sure["row"].to_numpy())
    counts: Array = np.zeros(len(drafts), np.int64) + np.sum(
        list(table.map(partial(_counts, drafts))), axis=0, dtype=np.int64
    )
    keyed = [len(each.rows) for draft in drafts for each in keyed_breaches(sample.schema, draft.rules, table.scan)]
    counts[[place for place, draft in enumerate(drafts) if "unique" in draft.keys]] = keyed
    return _text(drafts, counts.tolist(), table), len(drafts)


def _bound(column: str | None, keys: dict[str, Any], table: WholeTable) -> Draft | None:
    """It goes the way of a user's rule, so what is written can be read."""
    try:
        rules = rules_of({"rules": [keys]} if column is None else {"columns": {column: keys}}, "")
        return Draft(column, keys, rules.bound_to(table))
    except InputError:
        return None


def _kept(drafts: list[Draft], sample: TableCells, doubted: Array) -> list[Draft]:
    """As many as fit within one allowance for breaches, the best kept first."""
    misses = [np.setdiff1d(_broken_rows(draft.rules, sample), doubted) for draft in drafts]
    kept, broken = set[int](), np.empty(0, np.int64)
    for place in np.argsort(list(map(len, misses)), kind="stable").tolist():
        if len(more := np.union1d(broken, misses[place])) <= _UNEXPLAINED * len(sample):
            kept, broken = kept | {place}, more
    return [draft for place, draft in enumerate(drafts) if place in kept]


def _broken_rows(rules: Rules, table: TableCells) -> Array:
    breaches = [*rules.breaches(table), *keyed_breaches(table.schema, rules, FrameScan(table.frame))]
    return np.concatenate([np.empty(0, np.int64), *(breach.rows for breach in breaches)])


def _counts(drafts: Sequence[Draft], table: TableCells) -> list[int]:
    return [int(draft.rules.is_broken(table).sum()) for draft in drafts]


def _text(drafts: Sequence[Draft], counts: Sequence[int], table: WholeTable) -> str:
    lines, n, section = [_HEAD.rstrip()], table.n_rows, None
    for (column, keys, _), count in zip(drafts, counts, strict=True):
        if column is None:
            lines += ["", "[[rules]]"]
        elif column != section:
            lines += ["", f"[columns.{tomlkit.key(column).as_string()}]  # {table.sample.schema.roles[column]}"]
        kept, section = f"{n - count:,} of {n:,} rows keep it" if count else f"all {n:,} rows keep it", column
        lines.append(f"{_spelt(keys)}  # {kept}")
    return "\n".join([*lines, ""])


def _spelt(keys: dict[str, Any]) -> str:
    return tomlkit.dumps(keys).rstrip()
