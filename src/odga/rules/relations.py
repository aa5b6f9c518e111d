"""Learnt relations as entries of a rules file: the most telling first, and none that follows from others."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from odga.cells.suspects import Relation
from odga.rules.checks import is_plain_name

_KINDS = ("formula", "follows", "order", "unique", "rising")


def by_interest(relations: Iterable[Relation]) -> list[Relation]:
    """Within a kind, the short ones that many rows bear out."""
    return sorted(dict.fromkeys(relations), key=lambda each: (_KINDS.index(each.kind), len(each.columns), -each.kept))


def without_consequences(relations: Sequence[Relation]) -> list[Relation]:
    """Of two that follow from each other, the earlier one stays."""
    kept = list(relations)
    for relation in reversed(relations):
        if _is_implied(relation, [other for other in kept if other is not relation]):
            kept.remove(relation)
    return kept


def entry_of(relation: Relation) -> dict[str, Any]:
    column, *others = relation.columns
    if relation.sql:
        plain = re.sub(r'"((?:[^"]|"")*)"', lambda name: name[is_plain_name(name[1])], relation.sql)
        return {"check": plain.replace("(1.0 * ", "(").replace(" * 1.0 /", " /")}  # Its numbers are floats anyway.
    if relation.kind == "follows":
        return {"column": column, "follows": others if others[1:] else others[0]}
    return {"unique": [column, *others]} if relation.kind == "unique" else {"column": column, "rising": True}


def _is_implied(relation: Relation, others: Sequence[Relation]) -> bool:
    own, (column, *given) = set(relation.columns), relation.columns
    formulas = [other for other in others if other.kind == "formula"]
    if relation.kind in ("formula", "order") and any(own <= set(other.columns) for other in formulas):
        return True  # A total is at least its part.
    if relation.kind == "order":
        return column in _reached(set(given), [other for other in others if other.kind == "order"])
    if relation.kind not in ("follows", "unique"):
        return False
    fixing = [*formulas, *(other for other in others if other.kind == "follows")]
    fixed = _reached(own if relation.kind == "unique" else set(given), fixing)
    has_key = any(other.kind == "unique" and set(other.columns) <= fixed for other in others)
    return has_key or (relation.kind == "follows" and column in fixed)


def _reached(columns: set[str], relations: Sequence[Relation]) -> set[str]:
    """A relation leads from all its other columns to its first."""
    while more := {each.columns[0] for each in relations if set(each.columns[1:]) <= columns} - columns:
        columns = columns | more
    return columns
