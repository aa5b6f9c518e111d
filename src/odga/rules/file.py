"""The rules file, in TOML. docs/rules.md describes it. Here its form is checked, and in `bound_to` its columns."""

import datetime as dt
import os
import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import polars as pl

from odga.encode.names import by_loose_name, did_you_mean
from odga.encode.roles import ROLES
from odga.errors import InputError
from odga.parsing.text import fold, text_of
from odga.rules.breach import blaming
from odga.rules.checks import SqlCheck
from odga.rules.columns import ColumnRules
from odga.rules.keys import Follows, FoundIn, Unique
from odga.rules.ruleset import Rule, Rules, SwitchedOff
from odga.wording import excerpt

_VALUE = (str, int, float, dt.date, dt.time)
_TEXT, _TRUTH, _BOUND = (str, "a text in quotes"), (bool, "true or false"), (_VALUE, "a number or a date")
_LIST, _NAMES = ((list, *_VALUE), "a list, such as [1, 2]"), ((list, str), 'a list of columns, such as ["a", "b"]')
_TOP_KEYS = {"columns": (dict, "written as [columns.NAME]"), "rules": (list, "written as [[rules]]")}
_COLUMN_KEYS = {"role": _TEXT, "min": _BOUND, "max": _BOUND, "values": _LIST, "pattern": _TEXT}
_COLUMN_KEYS |= {"unknown": _LIST, "fine": _LIST, "blank": _TRUTH, "repair": _TRUTH}
_KINDS = {"check": _TEXT, "unique": _NAMES, "follows": _NAMES, "rising": _TRUTH}
_KINDS |= {"found_in": (dict, 'like { file = "planes.csv", column = "tailnum" }')}
_READING_KEYS = dict.fromkeys(("sheet", "encoding", "separator", "format"), _TEXT) | {
    "header": (int, "a line's number")
}


def read_rules(path: str | os.PathLike[str]) -> Rules:
    return rules_of(_parsed(path), os.fspath(path))


def rules_of(content: dict[str, Any], name: str) -> Rules:
    with blaming(name):
        _check_keys(content, _TOP_KEYS)
    columns, rules = [], []
    for column, given in content.get("columns", {}).items():
        with blaming(f"{name}, column {excerpt(column)}"):
            columns.append(_column_rules(column, given))
    for number, given in enumerate(content.get("rules", []), 1):
        with blaming(f"{name}, rule {number}"):
            rules.append(_rule(given, Path(name).absolute().parent))
    return Rules(name, tuple(columns), tuple(rules))


def with_fine_values(text: str, column: str, values: Iterable[str]) -> str:
    """The text of a rules file, with "these values are fine" added. Its comments and layout stay."""
    import tomlkit

    document = tomlkit.parse(text.removeprefix("\ufeff"))
    columns = document.setdefault("columns", tomlkit.table(is_super_table=True))
    own = columns.setdefault(column if column in columns else by_loose_name(columns).get(fold(column), column), {})
    fine = own.get("fine", [])
    known = set(map(text_of, fine := list(fine) if isinstance(fine, list) else [fine]))
    own["fine"] = [*fine, *(value for value in dict.fromkeys(values) if value not in known)]
    return tomlkit.dumps(document)


def _parsed(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the rules {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as a rules file must be. Save it so.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Texts need straight quotes, and a pattern with backslashes single ones."
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from error


def _check_keys(given: object, known: dict[str, Any], needed: Collection[str] = ()) -> None:
    if not isinstance(given, dict):
        raise InputError(f"expected a section with keys such as {next(iter(known))}.")
    for key, value in given.items():
        if key not in known:
            hint = did_you_mean(key, known) or f" The keys are {', '.join(known)}."
            raise InputError(f"there is no key {excerpt(key)}.{hint}")
        types, expected = known[key]
        is_flat = key == "rules" or not isinstance(value, list) or all(isinstance(item, _VALUE) for item in value)
        if not (isinstance(value, types) and is_flat):
            raise InputError(f"{key} must be {expected}.")
    for key in needed:
        if given.get(key, []) == []:
            raise InputError(f"it needs a {key}.")


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(text_of, value if isinstance(value, list) else [value]))


def _column_rules(name: str, given: Any) -> ColumnRules:
    _check_keys(given, _COLUMN_KEYS)
    if (role := given.get("role", ROLES[0])) not in ROLES:
        raise InputError(f"{excerpt(role)} is no role. The roles are {', '.join(ROLES)}.")
    try:
        pl.Series([""]).str.contains(given.get("pattern", ""))
    except pl.exceptions.PolarsError as error:
        raise InputError("pattern is no regular expression, or looks ahead or back, which it may not.") from error
    lists = {key: _texts(given[key]) for key in ("values", "unknown", "fine") if key in given}
    return ColumnRules(name, **given | lists | {key: text_of(given[key]) for key in ("min", "max") if key in given})


def _rule(given: Any, folder: Path) -> Rule:
    _check_keys(given, _KINDS | {"column": _NAMES, "enabled": _TRUTH})
    if len(kinds := [kind for kind in _KINDS if kind in given]) != 1:
        raise InputError(f"a rule has exactly one of {', '.join(_KINDS)}. Start each with its own [[rules]].")
    _check_keys(given, dict.fromkeys(given, (object, "")), kinds + ["column"] * (kinds[0] not in ("check", "unique")))
    columns = _texts(given.get("column", []))
    if len(columns) > (len(columns) if "found_in" in given else 0 if "unique" in given else 1):
        raise InputError("unique takes no column." if "unique" in given else "column must name one column.")
    rule: Rule
    match given:
        case {"check": check}:
            rule = SqlCheck(check, given.get("column") and columns[0])
        case {"unique": names}:
            rule = Unique(_texts(names))
        case {"follows": names}:
            rule = Follows(columns[0], _texts(names))
        case {"found_in": other}:
            rule = _found_in(columns, other, folder)
        case {"enabled": False}:
            return SwitchedOff("rising", columns)
        case _:
            raise InputError("rising is only learnt, since it depends on other rows. It takes enabled = false.")
    if given.get("enabled", True):
        return rule
    return SwitchedOff(kinds[0], (rule.check,) if isinstance(rule, SqlCheck) else rule.columns)


def _found_in(columns: tuple[str, ...], other: dict[str, Any], folder: Path) -> FoundIn:
    _check_keys(other, {"file": _TEXT, "column": _NAMES, "table": _TEXT} | _READING_KEYS, ["file"])
    name, other_columns = other["file"], _texts(other.get("column", list(columns)))
    if len(other_columns) != len(columns):
        raise InputError("found_in must name as many columns as the rule does.")
    if "://" in name:  # Rules are saved with the model, which holds no password and calls no server.
        raise InputError("found_in reads a file, and no address. Export that table.")
    reading = {key: other[key] for key in _READING_KEYS if key in other}
    return FoundIn(columns, str(folder / name), other_columns, other.get("table"), reading)
