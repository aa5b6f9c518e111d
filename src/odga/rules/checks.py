"""A `check`: a SQL expression on one row's cells, which Polars evaluates.

Only known functions are let through, so it can read no file, and no other row.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np
import polars as pl

from odga.encode.columns import Column
from odga.encode.names import did_you_mean
from odga.encode.table_cells import TableCells
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.limits import MAX_EXACT_FLOAT
from odga.parsing.booleans import parse_boolean
from odga.parsing.clocks import DAY
from odga.rules.breach import Breach, column_named
from odga.rules.columns import numbers_of
from odga.stored import stored
from odga.wording import excerpt

_TOKEN = re.compile(
    r"""\s*('(?:[^']|'')*'|"(?:[^"]|"")+"|\d*\.?\d+(?:[eE][-+]?\d+)?|[^\W\d]\w*|[<>!=]=|<>|\|\||[-+*/%<>=~(),])\s*"""
)
_BARE_DATE = re.compile(r"\b(?:(?:19|20)\d\d([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:19|20)\d\d)\b")
_DATE_HINT = "Write a date in single quotes, as '2024-01-31'."
_LOGIC = "and or not is in between like ilike case when then else end"
_WORDS = f"{_LOGIC} null true false distinct from as current_date"
_PARTNERS = {"end": {"case"}, "from": {"extract", "distinct"}}
_FUNCTIONS = (
    "abs ceil floor round sign sqrt exp ln log10 pow mod least greatest coalesce nullif "
    "length lower upper trim left right substr replace concat starts_with ends_with extract cast"
)
_COMPARISONS = {"=": True, "==": True, "<=": True, ">=": True, "<": False, ">": False, "<>": False, "!=": False}
_MOST_READINGS = 16
_ROUNDING = 1e-9


@stored("user check")
@dataclass(frozen=True)
class SqlCheck:
    check: str
    column: str | None = None  # to blame
    columns: tuple[str, ...] = ()  # all that it names. `tokens` call them c0, c1 and so on.
    readings: tuple[str, ...] = ()  # of each: number, date, boolean or text
    tokens: tuple[str, ...] = ()

    def bound_to(self, sample: TableCells) -> "SqlCheck":
        tokens, names = _parsed(self.check, sample.schema.roles)
        has_yes = any(token[0] == "'" and math.isfinite(parse_boolean(token[1:-1])) for token in tokens)
        choices = [_readings(sample, name, has_yes) for name in names]
        dates = {f"c{place}" for place, readings in enumerate(choices) if readings == ["date"]}
        own = replace(self, columns=names, tokens=_with_days(_rounding_halves_up(tokens), dates))
        own = replace(own, column=own.column and column_named(own.column, sample.schema.roles))
        errors = []
        for readings in islice(product(*choices), _MOST_READINGS):  # A postcode may be meant as a number or as text.
            try:
                (own := replace(own, readings=readings)).breach(sample)
                return own
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def breach(self, table: TableCells) -> Breach:
        """As in SQL, a row passes if a blank leaves the answer open."""
        cells = zip(self.columns, self.readings, strict=True)
        frame = pl.DataFrame({f"c{place}": _typed(table, *cell) for place, cell in enumerate(cells)})
        comparison = _lone_comparison(self.tokens)
        parts = [
            self.tokens,
            *(() if comparison is None else (self.tokens[:comparison], self.tokens[comparison + 1 :])),
        ]
        query = ", ".join(f"({' '.join(part)}) AS r{place}" for place, part in enumerate(parts))
        try:
            holds, *sides = pl.SQLContext(t=frame).execute(f"SELECT {query} FROM t").collect()
        except pl.exceptions.PolarsError as error:
            cause = str(error).splitlines()[0].partition(" at Line")[0].rstrip(".")
            hint = f" {_DATE_HINT}" * ("date" in self.readings)
            raise _refusal(self.check, f"cannot be worked out: {cause}.{hint}") from error
        if holds.dtype != pl.Boolean:
            raise _refusal(self.check, "is not true or false. Compare it with something.")
        if comparison is not None and all(side.dtype.is_numeric() for side in sides):  # 3 * 1.1 is 3.3
            left, right = (side.cast(pl.Float64).to_numpy() for side in sides)
            are_whole = (left == np.rint(left)) & (right == np.rint(right)) & (np.abs(left) < MAX_EXACT_FLOAT)
            is_close = np.isclose(left, right, rtol=_ROUNDING / 1000, atol=_ROUNDING)
            is_equal = pl.Series(np.where(are_whole, left == right, is_close))
            holds = holds | is_equal if _COMPARISONS[self.tokens[comparison]] else holds & ~is_equal
        blamed = (self.column,) if self.column else self.columns
        return Breach(self.check, blamed, (~holds).arg_true().to_numpy())


def is_plain_name(name: str) -> bool:
    """Whether it needs no quotes."""
    return bool(re.fullmatch(r"[^\W\d]\w*", name)) and name.isidentifier() and name.lower() not in _WORDS.split()


def columns_in(check: str, names: Iterable[str]) -> tuple[str, ...]:
    return _parsed(check, dict.fromkeys(names, ""))[1]


def _parsed(check: str, roles: dict[str, str]) -> tuple[list[str], tuple[str, ...]]:
    """The tokens, and the columns that they name."""
    if rest := _TOKEN.sub("", check):
        raise InputError(f"{excerpt(rest[0])} has no place in a check. Put a text in 'single quotes'.")
    if bare := _BARE_DATE.search(re.sub(r"""'[^']*'|"[^"]*\"""", "", check)):
        raise InputError(f"{bare[0]} would be worked out as a number. {_DATE_HINT}")
    tokens, names, depth = _TOKEN.findall(check), list[str](), 0
    said = set(map(str.lower, tokens))
    # Without their partners, "end" and "from" are the names of columns.
    words = set(_WORDS.split()) - {word for word, partners in _PARTNERS.items() if not said & partners}
    for place, (before, token, after) in enumerate(zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)):
        word, depth = token.lower(), depth + (token == "(") - (token == ")")
        if depth < 0:
            break
        # DATE '2024-01-31', INTERVAL '3 days', EXTRACT(year FROM day), CAST(code AS text)
        is_syntax = after[:1] == "'" or (before == "(" and after.lower() == "from") or before.lower() == "as"
        if word in words or not (token[0] == '"' or token.isidentifier()):
            continue
        if after == "(" and word not in _FUNCTIONS.split():
            raise InputError(f"a check has no function {token}.{did_you_mean(word, _FUNCTIONS.split())}")
        if after != "(" and not (is_syntax and re.fullmatch(r"[a-z]{3,}", word) and word != "select"):
            name = column_named(token[1:-1].replace('""', '"') if token[0] == '"' else token, roles)
            names += [] if name in names else [name]
            tokens[place] = f"c{names.index(name)}"
    if depth or not names:
        raise _refusal(check, "has a bracket without its partner." if depth else "names no column.")
    return tokens, tuple(names)


def _rounding_halves_up(tokens: list[str]) -> list[str]:
    """Away from zero, as invoices do. Polars rounds to even, and a float holds 8.865 as a little less."""
    depths = _depths(tokens)
    for start in [at + 1 for at, token in enumerate(tokens) if token.lower() == "round"]:
        ends = (
            at for at in range(start, len(tokens)) if (tokens[at], depths[at] - depths[start]) in ((",", 0), (")", -1))
        )
        end = next(ends, start)
        tokens[start], tokens[end] = "((1 + 1e-14) * (", f"){tokens[end]}"
    return tokens


def _depths(tokens: Sequence[str]) -> Array:
    """Of brackets, after each token."""
    return np.cumsum([token.count("(") - token.count(")") if token[0] not in "'\"" else 0 for token in tokens])


def _with_days(tokens: list[str], dates: set[str]) -> tuple[str, ...]:
    """The difference of two dates is a number of days, and not of microseconds."""
    for place in range(len(tokens) - 2, 0, -1) if "interval" not in map(str.lower, tokens) else ():
        if tokens[place] == "-" and {tokens[place - 1], tokens[place + 1]} <= {*dates, "current_date"}:
            later, earlier = (f"EXTRACT(epoch FROM {tokens[place + side]})" for side in (-1, 1))
            tokens[place - 1 : place + 2] = [f"(({later} - {earlier}) / {DAY}e0)"]
    return tuple(tokens)


def _lone_comparison(tokens: tuple[str, ...]) -> int | None:
    depths = _depths(tokens)
    outer = [
        at for at, token in enumerate(tokens) if not depths[at] and token.lower() in (*_COMPARISONS, *_LOGIC.split())
    ]
    return outer[0] if len(outer) == 1 and tokens[outer[0]] in _COMPARISONS else None


def _readings(sample: TableCells, name: str, has_yes: bool) -> list[str]:
    column = sample.columns.get(name)
    if column and column.role in ("number", "date", "boolean"):
        return (
            ["text"] if column.role == "boolean" and has_yes else [column.role, *["text"] * (column.role == "number")]
        )
    n_filled = np.count_nonzero(sample.keys(name))
    kinds = [kind for kind in ("number", "date") if _typed(sample, name, kind).count() >= n_filled / 2]
    is_long_code = (
        _typed(sample, name, "number").abs() >= MAX_EXACT_FLOAT
    ).any()  # A float would lose its last digits.
    return ["text", *kinds] if is_long_code else [*kinds, "text"]


def _typed(table: TableCells, name: str, reading: str) -> pl.Series:
    """Null for a blank or unreadable cell."""
    if reading == "text":
        return table.text(name).set(pl.Series(table.keys(name) == 0), None)
    column = table.columns.get(name)
    reader = column if column and column.role == reading else Column(name, reading)
    values = pl.Series(numbers_of(table, reader), nan_to_null=True)
    if reading == "date":
        return (values * (DAY * 1000)).round().cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))
    return values.cast(pl.Boolean) if reading == "boolean" else values


def _refusal(check: str, fault: str) -> InputError:
    return InputError(f"{excerpt(check, 80)} {fault}")
