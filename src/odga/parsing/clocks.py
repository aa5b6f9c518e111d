"""Times of day and durations, as seconds."""

import re
from functools import reduce

import polars as pl

HOUR, DAY = 3600, 86_400  # seconds
TIME = r"(?P<h>\d{1,9}):(?P<m>[0-5]\d)(?::(?P<s>[0-6]\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?"

# 14:30, 2:30 pm, -0:05:00, and Python's and pandas' "1 day, 2:30:00".
_CLOCK = rf"^(?:(?P<d>-?\d+) days?,? \+?)?(?P<minus>-)?{TIME}$"
MINUTES = r"^(?P<minus>-)?(?P<m>\d{1,9}):(?P<s>[0-5]\d(?:[.,]\d+)?)$"  # a stopwatch's 4:20 and 4:20.5
# 1h 21m, 2 hr 5 min, and 45m beside those.
SPELT = (
    r"^(?:(?P<d>\d{1,6}) ?d(?:ays?)?,? ?)?(?:(?P<h>\d{1,6}) ?h(?:ours?|rs?)?,? ?)?"
    r"(?:(?P<m>\d{1,6}) ?m(?:in(?:ute)?s?)?,? ?)?(?:(?P<s>\d{1,6}(?:[.,]\d+)?) ?s(?:ec(?:ond)?s?)?)?$"
)
_ISO_DURATION = r"^(?P<minus>-)?p(?:(?P<d>\d+)d)?(?:t(?:(?P<h>\d+)h)?(?:(?P<m>\d+)m)?(?:(?P<s>\d+(?:\.\d+)?)s)?)?$"


def is_clock(folded: str) -> bool:
    return re.match(_CLOCK, folded) is not None


def is_iso_duration(folded: str) -> bool:
    return folded.strip("-pt") != "" and re.match(_ISO_DURATION, folded) is not None


def field(name: str) -> pl.Expr:
    """A captured group as a number; 0 where it is absent."""
    return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(0)


def seconds_of_time() -> pl.Expr:
    """The seconds in the groups that `TIME` captures."""
    half = pl.col("half")
    hours = pl.when(half.is_null()).then(field("h")).otherwise(field("h") % 12 + 12 * (half == "p"))
    return hours * HOUR + field("m") * 60 + field("s")


def parse_clocks(folded: pl.Series, in_minutes: bool = False) -> pl.Series:
    """Seconds; null where the text is no time or duration. With `in_minutes`, 4:20 is no hours, and 4m no metres."""
    sign = pl.when(pl.col("minus").is_null()).then(1).otherwise(-1)
    has_field = pl.any_horizontal(pl.col("d", "h", "m", "s").is_not_null())
    seconds = pl.when(has_field).then(sign * (field("d") * DAY + seconds_of_time()).round(6))
    readings = []
    for pattern in (*(MINUTES, SPELT) * in_minutes, _CLOCK, _ISO_DURATION):
        groups = folded.str.extract_groups(pattern).struct.unnest()
        lacking = {name: pl.lit(None, pl.String) for name in ("minus", "d", "h", "half") if name not in groups}
        readings.append(groups.with_columns(**lacking).select(seconds).to_series())
    return reduce(pl.Series.fill_null, readings)


def show_clock(seconds: float, in_minutes: bool = False) -> str:
    minutes, second = divmod(round(abs(seconds), 2 if in_minutes else 0), 60)
    hour, minute = divmod(int(minutes), 60)
    text = f"{minute}" if in_minutes and not hour else f"{hour}:{minute:02}"
    # Without seconds, "3:31" reads rightly also where a song's length was taken for hours.
    if second or in_minutes:
        text += f":{second:05.2f}".rstrip("0").removesuffix(".")
    return f"-{text}" if seconds < 0 else text
