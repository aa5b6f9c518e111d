"""Events, dealt into buckets by their entity. Only one bucket is in memory, and it has all events of its entities."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from odga.errors import InputError
from odga.events.columns import ENTITY, ROW, TIME
from odga.kernels.matrix import Array, Sparse, sparse_entries
from odga.kernels.spill import Spill
from odga.parsing.levels import MIXER

BUCKET_EVENTS = 2**19


def dealt(events: pl.DataFrame, n_events: int) -> dict[int, bytes]:
    """Some of all `n_events`, by bucket."""
    buckets = (events[ENTITY] % (1 + n_events // BUCKET_EVENTS)).alias("bucket")
    parts = events.with_columns(buckets).partition_by("bucket", as_dict=True, include_key=False)
    return {bucket: part.write_ipc(None).getvalue() for (bucket,), part in parts.items()}


class Log:
    def __init__(self, batches: Iterable[dict[int, bytes]], spill: Spill) -> None:
        places: dict[int, list[range]] = {}
        for batch in batches:
            for bucket, content in batch.items():
                places.setdefault(bucket, []).append(spill.put(content))
        if not places:
            raise InputError("The table has no event that says whose it is.")
        self._spill, self._places = spill, [places[bucket] for bucket in sorted(places)]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for places in self._places:
            yield pl.concat([pl.read_ipc(io.BytesIO(self._spill.get(place))) for place in places], rechunk=True)


class Events:
    """One bucket. Each entity's events lie together, in the order of their time, or else of the file."""

    def __init__(self, frame: pl.DataFrame, levels: Sequence[pl.Enum], in_order: bool = True) -> None:
        """Each of `levels` has the known values of a label, whose number stands for a new one."""
        self.frame = frame.sort(ENTITY, *[TIME] * (in_order and TIME in frame), ROW)
        hashes = self.frame[ENTITY].to_numpy()
        self.starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        self.sizes = np.diff(self.starts, append=len(hashes))
        self.owners = np.repeat(np.arange(len(self.starts)), self.sizes)
        self.widths = [len(known.categories) + 1 for known in levels] or [1]
        self.codes = [self._codes(f"label{at}", known) for at, known in enumerate(levels)] or [0 * self.owners]

    def __len__(self) -> int:
        return len(self.starts)

    def of(self, entity: int) -> slice:
        return slice(self.starts[entity], self.starts[entity] + self.sizes[entity])

    def label(self, place: int, event: int) -> str:
        return self.frame[f"label{place}"][int(event)] or "blank"

    def means(self, values: Array) -> Array:
        """By entity, of the values that are not NaN."""
        is_known = ~np.isnan(values)
        counts = np.add.reduceat(is_known, self.starts, dtype=np.int64)
        return np.asarray(
            np.add.reduceat(np.where(is_known, values, 0), self.starts) / np.where(counts, counts, np.nan)
        )

    def maxima(self, values: Array) -> Array:
        return np.asarray(np.fmax.reduceat(values, self.starts))

    def highest(self, values: Array, entity: int) -> int:
        """Which of its events has the entity's maximum."""
        return int(self.starts[entity] + np.nanargmax(values[self.of(entity)]))

    def counts(self, place: int) -> Sparse:
        """Entities by the values of one label."""
        return sparse_entries(
            self.owners, self.codes[place], np.ones(len(self.owners)), (len(self), self.widths[place])
        )

    @cached_property
    def items(self) -> Sparse:
        return self.counts(0)

    @cached_property
    def numbers(self) -> Array:
        """Columns by events."""
        columns = self.frame.select(r"^number\d+$")
        return np.array([column.to_numpy() for column in columns]).reshape(columns.width, len(self.owners))

    @cached_property
    def fingerprints(self) -> Array:
        """By entity: the same for the same items and numbers, on every machine."""
        mixed = self.codes[0].astype(np.uint64)
        for bits in np.nan_to_num(self.numbers, nan=np.pi).view(np.uint64):
            mixed = (mixed + bits + (bits >> np.uint64(32))) * MIXER
            mixed ^= mixed >> np.uint64(32)
        return np.add.reduceat(mixed, self.starts)

    def _codes(self, name: str, known: pl.Enum) -> Array:
        codes = self.frame[name].fill_null("").cast(known, strict=False).to_physical().cast(pl.Int32)
        return codes.fill_null(len(known.categories)).to_numpy()
