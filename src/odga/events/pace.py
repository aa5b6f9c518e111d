"""How fast and how evenly an entity's events follow one another."""

from collections.abc import Iterator

import numpy as np

from odga.encode.columns import Column
from odga.events.columns import TIME
from odga.events.log import Events
from odga.events.measures import AVERAGE, Measure, rounded
from odga.parsing.clocks import DAY, HOUR
from odga.wording import counted

_UNITS = {"day": DAY, "hour": HOUR, "minute": 60, "second": 1}
_LEAST_STEP = 0.2  # in logarithms
_FEWEST_GAPS = 5  # fewer are even by chance


def pace_measures(events: Events, column: Column) -> Iterator[Measure]:
    is_date = column.role == "date"
    gaps = np.diff(events.frame[TIME].to_numpy(), prepend=np.nan) * (DAY if is_date else 1)
    gaps[events.starts] = np.nan
    means, logs = events.means(gaps), np.log1p(gaps)
    spreads = np.sqrt(np.maximum(events.means(logs**2) - events.means(logs) ** 2, 0))
    # Events of one moment are one visit, and no rhythm.
    spreads[(events.sizes <= _FEWEST_GAPS) | ~(means > 0)] = np.nan

    def say(entity: int) -> str:
        count, gap = counted(events.sizes[entity], "event"), means[entity]
        if not gap:
            return f"has {count} with the same {column.name}"
        unit = next((unit for unit, seconds in _UNITS.items() if gap >= 2 * seconds), "second")
        length = f"{rounded(gap / _UNITS[unit])} {unit}s" if is_date or column.clock else rounded(gap)
        return f"has {count}, {'evenly' if spreads[entity] < _LEAST_STEP else 'on average'} {length} apart"

    yield Measure("is fast", -np.log1p(means), _LEAST_STEP, AVERAGE, say)
    yield Measure("is slow", np.log1p(means), _LEAST_STEP, AVERAGE, say)
    yield Measure("keeps an even pace", -np.log(spreads + _LEAST_STEP / 2), _LEAST_STEP, AVERAGE, say)
