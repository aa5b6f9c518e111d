"""`odga rules`: the rules that a table keeps, as a file to read and edit."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import tomlkit

from odga.cells.suspects import Relation
from odga.cells.table_views import TableViews
from odga.encode.table_cells import FrameScan, TableCells, WholeTable
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.rules.file import rules_of
from odga.rules.proposals import is_likely_to_last, proposals
from odga.rules.relations import by_interest, entry_of, without_consequences
from odga.rules.ruleset import Rules
from odga.rules.whole_file import keyed_breaches

_UNEXPLAINED = 0.002  # of the rows, that may break the rules without holding a suspect cell
_MOST_RELATIONS = 30
_HEAD = """\
# The rules that this table keeps. Edit them, and use them with --rules. A breach of any of them flags its row.
# A column takes role, min, max, values, pattern, unknown, fine, blank and repair.
# A [[rules]] entry takes check, unique, follows or found_in. With enabled = false, odga does not learn it either."""


class Draft(NamedTuple):
    column: str | None  # None for an entry of [[rules]]
    keys: dict[str, Any]
    rules: Rules


def drafted(table: WholeTable, views: TableViews, cells: pl.DataFrame) -> tuple[str, int]:
    """The file's text, and how many rules it has. `cells` are the suspect ones of the sample."""
    sample = table.sample
    roles, wanted = sample.schema.roles, list[tuple[str | None, dict[str, Any]]]()
    for name in (name for name in roles if name in sample):
        is_doubted = np.isin(np.arange(len(sample)), cells.filter(column=name)["row"])
        wanted += [(name, {key: value}) for key, value in proposals(sample, name, is_doubted)]
    learnt = views.relations
    keys = [Relation("unique", (name,), None, 0, 0) for name, role in roles.items() if role == "identifier"]
    relations = by_interest([*learnt, *keys])[: _MOST_RELATIONS**2]
    wanted += [(None, entry_of(each)) for each in relations if is_likely_to_last(each, sample)]
    drafts = _kept([draft for each in wanted if (draft := _bound(*each, table))], sample, cells["row"].to_numpy())
    by_entry = {str(draft.keys): draft for draft in drafts if draft.column is None}
    strict = without_consequences([each for each in relations if str(entry_of(each)) in by_entry])[:_MOST_RELATIONS]
    drafts = [draft for draft in drafts if draft.column is not None] + [
        by_entry[str(entry_of(each))] for each in strict
    ]
    loose = without_consequences([*strict, *(each for each in relations if each in learnt and each not in strict)])
    loose = [each for each in loose if each not in strict][: _MOST_RELATIONS - len(strict)]

    counts: Array = np.zeros(len(drafts), np.int64) + np.sum(
        list(table.map(partial(_counts, drafts))), axis=0, dtype=np.int64
    )
    keyed = [len(each.rows) for draft in drafts for each in keyed_breaches(sample.schema, draft.rules, table.scan)]
    counts[[place for place, draft in enumerate(drafts) if "unique" in draft.keys]] = keyed
    return "\n".join([*_lines(drafts, counts.tolist(), table), *_loose_lines(loose), ""]), len(drafts)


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


def _lines(drafts: Sequence[Draft], counts: Sequence[int], table: WholeTable) -> Iterator[str]:
    section = None
    yield _HEAD
    for (column, keys, _), count in zip(drafts, counts, strict=True):
        if column is None:
            yield "\n[[rules]]"
        elif column != section:
            yield f"\n[columns.{tomlkit.key(column).as_string()}]  # {table.sample.schema.roles[column]}"
        section = column
        yield _spelt(keys, table.n_rows - count, table.n_rows)


def _loose_lines(relations: Sequence[Relation]) -> Iterator[str]:
    if relations:
        yield "\n# These are learnt too, but only as evidence. To switch one off, remove the # before its lines."
    for relation in relations:
        entry = f"[[rules]]\n{_spelt(entry_of(relation), relation.kept, relation.of)}\nenabled = false"
        yield "\n# " + entry.replace("\n", "\n# ")


def _spelt(keys: dict[str, Any], kept: int, n: int) -> str:
    texts = {key: _literal(value) if key in ("check", "pattern") else value for key, value in keys.items()}
    return f"{tomlkit.dumps(texts).rstrip()}  # {f'{kept:,} of' if kept < n else 'all'} {n:,} rows keep it"


def _literal(text: str) -> Any:
    """Without escapes, where TOML allows that."""
    return tomlkit.string(text, literal=bool({*text} & {*'"\\'}) and text.isprintable() and "'" not in text)
