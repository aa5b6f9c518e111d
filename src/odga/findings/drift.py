"""New rows held against the fitted profile, column by column."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from odga.encode.columns import Column
from odga.encode.encoder import Rows
from odga.encode.series import cell_texts
from odga.encode.table_cells import TableCells
from odga.findings.describer import Describer
from odga.findings.level_drift import level_shifts, word_shifts
from odga.findings.number_drift import NumberColumn
from odga.findings.profile import Profile
from odga.findings.recovered import values_and_profile
from odga.findings.references import References
from odga.findings.shifts import MOST_NAMED, Shift, ShiftKind
from odga.findings.two_samples import BROKEN_SHARE, TwoSamples
from odga.findings.values import OTHER, Values
from odga.kernels.matrix import Array, tidy
from odga.wording import shortened

_FEWEST_ROWS = 10
_SAMPLE_CELLS, _SAMPLE_ROWS = 2**21, (256, 16_384)


def shifts_of(describer: Describer, references: References, rows: Rows) -> list[Shift]:
    """At most one for each column. Many rows are sampled."""
    schema, n = describer.encoder.schema, rows.shape[0]
    filled = [] if schema is None or not n else filled_columns(TableCells(schema, rows))
    if n < _FEWEST_ROWS or (schema is None and not len(describer.compared)):
        return filled
    most = int(np.clip(_SAMPLE_CELLS // max(len(describer.compared), 1), *_SAMPLE_ROWS))
    sample = rows if n <= most else rows[np.sort(np.random.default_rng(0).choice(n, most, replace=False))]
    _, features, table = next(describer.encoder.read_batches(sample))
    values = Values.read(describer, tidy(features), table)
    samples = TwoSamples(Profile.of(describer, values, table), values_and_profile(describer, references)[1])
    found = [*_of_compared_columns(describer, samples, values, table)]
    for name, blanks in samples.now.blanks.items():
        if schema is not None and schema.roles[name] != "empty" and name in samples.then.blanks:
            found += _missing(samples, name, blanks, samples.then.blanks[name])
    # A model of format 1 knows only its ordinary rows, so only gross changes can be told.
    return [shift for shift in found if references.profile or shift.is_broken] + filled


def filled_columns(table: TableCells) -> list[Shift]:
    """The columns that were empty at fitting and have values here."""
    empty = [name for name, role in table.schema.roles.items() if role == "empty" and name in table]
    return [Shift(name, ShiftKind.FILLED) for name in empty if table.keys(name).any()]


def _of_compared_columns(
    describer: Describer, samples: TwoSamples, values: Values, table: TableCells | None
) -> Iterator[Shift]:
    numbers, roles = values.by_column(), {} if table is None else table.schema.roles
    for place, (key, column) in enumerate(zip(describer.compared_keys, describer.compared_columns, strict=True)):
        found = [
            *_missing(samples, key, samples.now.missing[place], samples.then.missing[place]),
            *_unknown(samples, place, key, column, values.states[:, place], table),
        ]
        if column.role in ("category", "boolean"):
            found += level_shifts(samples, place, column)
        else:
            moves_on = column.role == "date" or roles.get(column.name) == "time"
            found += NumberColumn(samples, place, key, column, moves_on).shifts(numbers[place])
            found += word_shifts(samples, column)
        if found:
            yield max(found, key=lambda shift: shift.is_broken)


def _missing(samples: TwoSamples, key: str | int, now: int, then: int) -> Iterator[Shift]:
    if samples.has_changed(now, then):
        kind, shares = ShiftKind.BLANK if now == samples.now.n_rows else ShiftKind.MISSING, samples.shares(now, then)
        yield Shift(key, kind, shares[0] - shares[1] >= BROKEN_SHARE, *shares)


def _unknown(
    samples: TwoSamples, place: int, key: str | int, column: Column, states: Array, table: TableCells | None
) -> Iterator[Shift]:
    """New levels, or cells that cannot be read."""
    now, then, kind = samples.now.others[place], samples.then.others[place], ShiftKind.UNREADABLE
    if column.role == "category":
        # Any new rows have levels that the fitted ones lacked by chance: as many as those only just had (Good, 1953).
        counts = samples.then.levels.get(column.name, np.empty(0))
        then, kind = then + counts[counts <= 2].sum(), ShiftKind.NEW_LEVELS
    shares = samples.shares(now, then)
    if shares[0] > shares[1] and samples.has_changed(now, then):
        texts = ["inf"] if table is None else cell_texts(table.series(column.name), np.flatnonzero(states == OTHER))
        examples = tuple(f'"{shortened(text)}"' for text, _ in Counter(texts).most_common(MOST_NAMED))
        yield Shift(key, kind, shares[0] - shares[1] >= BROKEN_SHARE, *shares, examples)
