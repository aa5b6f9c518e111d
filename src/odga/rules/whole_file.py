"""What only a whole file can tell: `unique`, `found_in` and events. They are reported beside the scores."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from odga.cells.suspects import CellKind
from odga.encode.schema import Schema
from odga.encode.series import as_text
from odga.encode.table_cells import Scan, TableCells
from odga.findings.causes import NO_ENTRIES, STRANGE, Finding
from odga.findings.duplicates import BUCKET_ROWS, HASHED, repeats_among
from odga.kernels.matrix import Array
from odga.kernels.spill import Buckets, Spill
from odga.rules.breach import Breach, blaming, check_present
from odga.rules.events import NO_EVENTS, events_in
from odga.rules.keys import FoundIn, Unique
from odga.rules.ruleset import MaskedScan, Rules

RULE = CellKind.RULE.value
_FEWEST_BUCKETS = 16  # The other table's size is not known beforehand.


@dataclass(frozen=True)
class WholeFile:
    """Sliced like an array with an entry for each row. Rows always count from the file's start."""

    schema: Schema | None = None
    rules: Rules | None = None
    breaches: tuple[Breach, ...] = ()
    events: pl.DataFrame = field(default_factory=lambda: NO_EVENTS)

    @classmethod
    def of(cls, schema: Schema | None, rules: Rules | None, scan: Scan, is_flagged: Array) -> "WholeFile":
        if schema is None or not scan.n_rows:
            return cls()
        scan = MaskedScan(scan, rules) if rules else scan
        return cls(
            schema, rules, keyed_breaches(schema, rules, scan) if rules else (), events_in(schema, scan, is_flagged)
        )

    def __getitem__(self, stretch: slice) -> "WholeFile":
        breaches = []
        for breach in self.breaches:
            own = slice(*np.searchsorted(breach.rows, [stretch.start, stretch.stop]))
            firsts = None if breach.first_rows is None else breach.first_rows[own]
            breaches.append(breach._replace(rows=breach.rows[own], first_rows=firsts))
        events = self.events.filter(pl.col("row").is_between(stretch.start, stretch.stop, closed="left"))
        return WholeFile(self.schema, self.rules, tuple(breaches), events)

    def counts(self, findings: Iterable[Finding], rows: object) -> dict[str, int]:
        """How many rows break each rule. `rows` only lend their columns."""
        if not (self.rules and isinstance(rows, pl.DataFrame)):
            return {}
        sizes = {found.title: found.n_rows for found in findings}
        return {rule: sizes.get(_title(rule), 0) for rule, *_ in (*self._of_rows(rows.clear()), *self.breaches)}

    def entries(self, rows: pl.DataFrame, start: int) -> list[pl.DataFrame]:
        """Of `unique` and `found_in`, for each rule."""
        found = []
        for rule, (name, *_), later, _, first in self.breaches:
            assert self.schema
            cells = TableCells(self.schema, rows).series(name)
            lines = pl.DataFrame({"row": later, "value": as_text(cells[later - start])})
            lines = lines if first is None else lines.with_columns(repeats_row=first)
            found.append(lines.with_columns(title=pl.lit(_title(rule)), kind=pl.lit(RULE), column=pl.lit(cells.name)))
        return found

    def amended(self, entries: pl.DataFrame, rows: object, start: int) -> pl.DataFrame:
        """The findings' entries of these rows, in which each broken rule and each event is a finding of its own."""
        if not isinstance(rows, pl.DataFrame) or not (self.rules or len(self.events)):
            return entries
        broken, is_run = entries.filter(kind=RULE), pl.col("kind") == STRANGE
        parts = [_within_runs(entries.filter(pl.col("kind") != RULE), self.events.filter(is_run))]
        for rule, names, own, *_ in self._of_rows(rows) if len(broken) else ():
            assert self.schema
            spelt = [TableCells(self.schema, rows).series(name).name for name in names]
            cells = broken.filter(pl.col("row").is_in(own + start), pl.col("column").is_in(spelt))
            parts.append(
                cells.unique("row", keep="first", maintain_order=True).with_columns(title=pl.lit(_title(rule)))
            )
        parts += [self.events.filter(~is_run), *self.entries(rows, start)]
        entries = pl.concat([NO_ENTRIES, *parts], how="diagonal_relaxed").cast(NO_ENTRIES.schema)
        # A cell that breaks two rules is repaired once.
        is_sure = pl.col("is_sure").fill_null(False) & pl.struct("row", "column", "is_sure").is_first_distinct()
        return entries.with_columns(is_sure=is_sure).unique(["row", "title", "column"], maintain_order=True)

    def _of_rows(self, rows: pl.DataFrame) -> list[Breach]:
        if not (self.rules and self.schema):
            return []
        return list(self.rules.breaches(TableCells(self.schema, self.rules.masked(rows))))


def _title(rule: str) -> str:
    return f"against the rule that {rule}"


def _within_runs(entries: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """Flagged rows that follow one another become an event, if several hold no cell that can be mended."""
    joined = entries.join(runs.select("row", event="title"), "row", "left", maintain_order="left")
    is_open = pl.col("event").is_not_null() & ~pl.col("is_sure") & pl.col("repeats_row").is_null()
    is_vague = is_open & pl.col("suggestion").is_null()
    blamed = pl.col("column").filter(is_vague).drop_nulls().mode().min().over("event")
    joined = joined.with_columns(
        is_told=(is_vague | is_open & (pl.col("column") == blamed)) & (is_vague.sum().over("event") > 1), blamed=blamed
    )
    told = joined.filter("is_told").select(
        "row", column="blamed", title=pl.format("{} {}", pl.col("blamed").fill_null("Each row"), "event")
    )
    return pl.concat(
        [joined.filter(~pl.col("is_told"))[entries.columns], told.with_columns(kind=pl.lit(STRANGE))], how="diagonal"
    )


def keyed_breaches(schema: Schema, rules: Rules, scan: Scan) -> tuple[Breach, ...]:
    """Rows are compared by hashes, which wait on disk. Equal ones meet in a bucket that fits in memory."""
    keyed = [rule for rule in rules.rules if isinstance(rule, Unique | FoundIn)]
    if not keyed:
        return ()
    with Spill() as spill:
        n_buckets, start = max(scan.n_rows // BUCKET_ROWS, _FEWEST_BUCKETS), 0
        hashed = [Buckets(spill, n_buckets, HASHED) for _ in keyed]
        for batch in scan.map(partial(_hashes, schema, keyed)):
            for buckets, hashes in zip(hashed, batch, strict=True):
                _add(buckets, hashes, start)
            start += len(batch[0])
        with blaming(rules.source):
            return tuple(_breach(rule, buckets, spill) for rule, buckets in zip(keyed, hashed, strict=True))


def _hashes(schema: Schema, rules: list[Unique | FoundIn], frame: pl.DataFrame) -> list[Array]:
    table = TableCells(schema, frame)
    check_present([name for rule in rules for name in rule.columns], table)
    return [rule.hashes(table) for rule in rules]


def _add(buckets: Buckets, hashes: Array, start: int) -> None:
    rows = np.flatnonzero(hashes)
    buckets.add(
        np.rec.fromarrays([hashes[rows], start + rows], dtype=HASHED), hashes[rows] % np.uint64(buckets.n_buckets)
    )


def _breach(rule: Unique | FoundIn, hashed: Buckets, spill: Spill) -> Breach:
    own = map(hashed.__getitem__, range(hashed.n_buckets))
    if isinstance(rule, Unique):
        repeats = np.sort(np.concatenate(list(map(repeats_among, own))), order="row")
        return Breach(str(rule), rule.columns, repeats["row"].copy(), first_rows=repeats["first_row"].copy())
    known = Buckets(spill, hashed.n_buckets, HASHED)
    for hashes in rule.known():
        _add(known, hashes, 0)
    strays = [rows["row"][~np.isin(rows["hash"], known[bucket]["hash"])] for bucket, rows in enumerate(own)]
    return Breach(str(rule), rule.columns, np.sort(np.concatenate(strays)))
