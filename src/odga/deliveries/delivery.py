"""What is kept of one delivery. It is all plain values, so that a model and a line of JSON can hold it alike."""

from dataclasses import dataclass, field

from odga.stored import stored

# A figure's value on its scale; its sampling error; and how much more than that it varies within the delivery.
Reading = tuple[float, float, float]
Readings = dict[str, Reading]


@stored("column figures")
@dataclass(frozen=True)
class ColumnFigures:
    n_values: int
    figures: Readings
    levels: Readings = field(default_factory=dict)  # the shares of the commonest ones
    dates: tuple[float, ...] = ()  # at `DATE_SHARES`
    spread: float = 0.0  # of the numbers


@stored("delivery")
@dataclass(frozen=True)
class Delivery:
    name: str
    columns: dict[str, ColumnFigures]
    figures: Readings = field(default_factory=dict)  # of the delivery as a whole
    days: tuple[float, ...] = ()  # counted from 1970: the first, the last, and perhaps one between them without rows
    lowest_hashes: tuple[int, ...] = ()  # of its rows: a sample in which a row is in every delivery or in none
    fingerprint: str = ""
    period: str = ""  # "month" or the like, if it was cut out of a longer file
    changes: tuple[str, ...] = ()  # hashes of the changes that it showed
    is_accepted: bool = False  # by the user, though it failed
