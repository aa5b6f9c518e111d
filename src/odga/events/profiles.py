"""The table of profiles: the key, the number of events, a column for each measure, and a description.

A measure is 1 for an ordinary entity. The description has a line for each of the highest ones, in their order.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from odga.findings.clues import MOST_CLAUSES, Clue, Diagnosis, Statement
from odga.kernels.matrix import Array

EVENTS, PREFIX = "events", "profile: "
DESCRIPTION = PREFIX + "in words"
POWER = 3  # the highest measure leads, and others that are nearly as high add to it
_NOTABLE, _LEAST_PART = 0.8, 0.6


def are_profiles(rows: Any) -> bool:
    return isinstance(rows, pl.DataFrame) and DESCRIPTION in rows


def measure_names(profiles: pl.DataFrame) -> list[str]:
    return [name for name in profiles.columns if name.startswith(PREFIX) and name != DESCRIPTION]


def as_shown(rows: pl.DataFrame) -> pl.DataFrame:
    """Of profiles, only the key and the number of events. Any other table stays as it is."""
    return rows.drop(*measure_names(rows), DESCRIPTION) if are_profiles(rows) else rows


def telling(heights: Array) -> Iterator[list[int]]:
    """For each row of measures, the places of those that are worth a sentence, the highest first."""
    order = np.argsort(-heights, axis=1, kind="stable")[:, :MOST_CLAUSES]
    highest = np.take_along_axis(heights, order, axis=1) - 1
    counts = np.count_nonzero(highest > np.maximum(_NOTABLE, _LEAST_PART * highest[:, :1]), axis=1)
    return (places[:count] for places, count in zip(order.tolist(), counts.tolist(), strict=True))


def diagnoses(profiles: pl.DataFrame) -> Iterator[Diagnosis]:
    names = measure_names(profiles)
    heights = profiles[names].to_numpy()
    for own, places, said in zip((heights - 1) ** POWER, telling(heights), profiles[DESCRIPTION], strict=True):
        clues: dict[str, Clue] = {}  # Several measures may say the same.
        for at, sentence in zip(places, (said or "").split("\n"), strict=False):
            clues.setdefault(
                sentence, Clue(names[at].removeprefix(PREFIX), sentence, float(own[at] / own.sum()), Statement())
            )
        yield Diagnosis(tuple(clue for sentence, clue in clues.items() if sentence))
