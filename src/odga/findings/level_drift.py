"""Shifts among the levels that a column had at fitting."""

from collections.abc import Iterator

import numpy as np

from odga.encode.columns import Column
from odga.findings.shifts import MOST_NAMED, Shift, ShiftKind
from odga.findings.two_samples import BROKEN_SHARE, LARGE_CHANGE, NOTABLE_SHARE, TwoSamples
from odga.wording import shortened


def level_shifts(samples: TwoSamples, place: int, column: Column) -> Iterator[Shift]:
    """Of a category or a boolean; the most telling first. Missing cells are left out."""
    n_now, n_then = (profile.n_rows - profile.missing[place] for profile in samples)
    if not (column.values and n_now and n_then):
        return
    name, (now, then) = column.name, (profile.levels[column.name] for profile in samples)
    gains, top = now / n_now - then / n_then, int(now.argmax())
    if now[top] == n_now and gains[top] >= NOTABLE_SHARE and samples.parts_differ(n_now, n_now, then[top], n_then):
        # Broken, as every row whose other cells go with another level would be a misfit.
        yield Shift(name, ShiftKind.CONSTANT, bool(gains[top] >= BROKEN_SHARE), values=(shortened(column.values[top]),))

    was_notable = then >= NOTABLE_SHARE * n_then
    absent = np.flatnonzero(was_notable & (now == 0)).tolist()
    lost = [level for level in absent if samples.parts_differ(0, n_now, then[level], n_then)]
    if lost := sorted(lost, key=lambda level: -then[level])[:MOST_NAMED]:
        names = tuple(_quoted(column.values[level]) for level in lost)
        yield Shift(name, ShiftKind.LOST_LEVELS, False, *samples.shares(0, then[lost].sum()), names)

    # Small levels are pooled, or their noise would add up to a change.
    notable = was_notable | (now >= NOTABLE_SHARE * n_now)
    counts = np.array([[*each[notable], n - each[notable].sum()] for each, n in ((now, n_now), (then, n_then))])
    if np.abs(counts[0] / n_now - counts[1] / n_then).sum() / 2 >= LARGE_CHANGE and samples.counts_differ(counts):
        top, is_broken = int(np.abs(gains).argmax()), bool(gains[~was_notable].sum() >= BROKEN_SHARE)
        yield Shift(
            name, ShiftKind.MIX, is_broken, *samples.shares(now[top], then[top]), (_quoted(column.values[top]),)
        )


def word_shifts(samples: TwoSamples, column: Column) -> Iterator[Shift]:
    """Of the words among a column's numbers, such as "waived"."""
    for level, word in enumerate(column.gap_words):
        counts = [profile.levels[column.name][level] for profile in samples]
        if samples.has_changed(*counts):
            yield Shift(column.name, ShiftKind.MIX, False, *samples.shares(*counts), (_quoted(word),))


def _quoted(level: str) -> str:
    return f'"{shortened(level)}"'
