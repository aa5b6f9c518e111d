"""What each figure is called, how it is judged, and how a failure reads. The most telling come first."""

from collections.abc import Callable
from typing import NamedTuple

from odga.deliveries.scales import show_count, show_number, show_share, show_size
from odga.deliveries.shifts import ShiftKind


class Figure(NamedTuple):
    kind: ShiftKind
    words: str  # with its `value`, the `level` that it is about, and an `example` of the cells
    step: float  # how far it usually moves on its scale from one delivery to the next, until its history tells
    show: Callable[[float], str] = show_share
    sides: tuple[int, ...] = (-1, 1)  # on which it can fail


_FALL, _RISE = (-1,), (1,)
_STEADY, _SHARE, _SPAN, _SIZE, _LOOSE = 0.01, 0.03, 0.04, 0.06, 0.12

OF_DELIVERIES = {
    "sent before": Figure(ShiftKind.SENT_BEFORE, "{value} of its rows from an earlier delivery", _SHARE, sides=_RISE),
    "repeats": Figure(ShiftKind.REPEATS, "{value} of its rows as copies of another", _SHARE, sides=_RISE),
    "rows": Figure(ShiftKind.SIZE, "{value} rows", 0.15, show_count),
    "days": Figure(ShiftKind.DAYS, "rows on {value} days", _SPAN, show_count, _FALL),
    "hours": Figure(ShiftKind.DAYS, "rows in {value} hours", _SPAN, show_count, _FALL),
    "quietest": Figure(ShiftKind.DAYS, "no rows for {level}", _SHARE, sides=_FALL),
}
OF_COLUMNS = {
    "missing": Figure(ShiftKind.MISSING, "{value} of its cells are missing", _SHARE),
    "unreadable": Figure(
        ShiftKind.UNREADABLE, "{value} of its cells cannot be read, such as {example}", _STEADY, sides=_RISE
    ),
    "newcomer": Figure(ShiftKind.NEW_LEVELS, "{value} of its values are {level}, which is new", _STEADY, sides=_RISE),
    "new": Figure(ShiftKind.NEW_LEVELS, "{value} of its values are new, such as {example}", _SHARE, sides=_RISE),
    "respelt": Figure(
        ShiftKind.FORMAT, "{value} of its values have other capitals, spaces or leading zeros", _STEADY, sides=_RISE
    ),
    "zeros": Figure(ShiftKind.ZEROS, "{value} of its values are 0", _SHARE),
    "level": Figure(ShiftKind.MIX, "{value} of its values are {level}", _SHARE),
    "commonest": Figure(ShiftKind.REPEATED_VALUES, "{value} of its values are {example}", _SHARE, sides=_RISE),
    "repeats": Figure(
        ShiftKind.REPEATED_VALUES, "{value} of its values repeat another, such as {example}", _SHARE, sides=_RISE
    ),
    "size": Figure(ShiftKind.MOVED, "the typical size of its values{level} is {value}", _SIZE, show_size),
    "middle": Figure(ShiftKind.MOVED, "its typical value{level} is {value}", 0.5, show_number),  # in spreads
    "magnitude": Figure(ShiftKind.MOVED, "the typical size of its values is {value}", 0.7, show_size),
    "negatives": Figure(ShiftKind.MOVED, "{value} of its values other than 0 are negative", _LOOSE),
    "above": Figure(ShiftKind.MOVED, "it is above {level} in {value} of the rows", _LOOSE),
    "decimals": Figure(ShiftKind.FORMAT, "its values have {value} decimals on average", _SIZE, "{:.1f}".format),
    "length": Figure(ShiftKind.FORMAT, "its values have about {value} characters", _LOOSE, show_size),
    "values": Figure(ShiftKind.DAYS, "it has {value} distinct values", _SPAN, show_count),
}
