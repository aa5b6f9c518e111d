"""The changes to a batch, by their places in the file."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import polars as pl

from odga.cells.copies import repaired
from odga.errors import InputError
from odga.pipeline.tables import ragged_rows
from odga.read import Table


class Repair(NamedTuple):
    """One row to change."""

    row: int  # in its batch
    line: int  # or 0, where the format has none
    old: tuple[object, ...]  # all its cells
    new: dict[int, object]  # by the column's place, in the column's type; None is a blank


Copy = Callable[[tuple[int, list[Repair]]], None]  # takes each batch's number of rows and its repairs


def repaired_rows(table: Table, changes: pl.DataFrame) -> pl.DataFrame:
    assert isinstance(table.data, pl.DataFrame)
    for origin in changes["origin"].filter(ragged_rows(table)[changes["row"].to_numpy()]):
        raise InputError(f"{origin}: that row has too many or too few cells, so mend it in {table.name} itself.")
    return repaired(table.data, changes, may_widen=False)


def repairs_of(table: Table, changes: pl.DataFrame) -> tuple[int, list[Repair]]:
    frame, lines = table.data, table.lines
    assert isinstance(frame, pl.DataFrame)
    changed = changes.group_by("row", maintain_order=True).agg("column")
    rows, places = changed["row"], {name: place for place, name in enumerate(frame.columns)}
    # Only a text's own cells say how many lines it takes. Python cannot hold every value of other types.
    olds = frame[rows].iter_rows() if table.dialect or table.sheet or table.json else [()] * len(rows)
    new = repaired_rows(table, changes)
    return table.n_rows, [
        Repair(row, 0 if lines is None else int(lines[row]), old, {places[name]: new[row, name] for name in names})
        for (row, names), old in zip(changed.iter_rows(), olds, strict=True)
    ]


def spliced(raw: bytes, encoding: str, edits: Iterable[tuple[int, int, str]], name: str) -> bytes:
    """`edits` replace spans of the decoded text. The rest is never encoded anew: some letters have two codes."""
    text, parts, offset, position = raw.decode(encoding), [], 0, 0
    for start, end, new in sorted(edits):
        kept = len(text[position:start].encode(encoding))
        try:
            parts += [raw[offset : offset + kept], new.encode(encoding)]
        except UnicodeEncodeError as error:
            raise InputError(f"A change has a character that {encoding} lacks. Save {name} as UTF-8.") from error
        offset, position = offset + kept + len(text[start:end].encode(encoding)), end
    return b"".join([*parts, raw[offset:]])


def with_byte_order(encoding: str, head: bytes) -> str:
    """Once the order is named, its mark is copied like any other character."""
    if encoding not in ("utf-16", "utf-32"):
        return encoding
    return f"{encoding}-le" if head.startswith(b"\xff\xfe") else f"{encoding}-be"


def cannot_copy(name: str, place: str) -> InputError:
    return InputError(
        f"Cannot repair {place} in a copy of {name}: it is irregular, or the file has changed. "
        "Give the output another format, such as .parquet."
    )
