"""Times of day and durations, as seconds."""

import re

import polars as pl

HOUR, DAY = 3600, 86_400  # seconds
TIME = r"(?P<h>\d{1,9}):(?P<m>[0-5]\d)(?::(?P<s>[0-6]\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?"

# 14:30, 2:30 pm, -0:05:00, and Python's and pandas' "1 day, 2:30:00".
_CLOCK = rf"^(?:(?P<d>-?\d+) days?,? \+?)?(?P<minus>-)?{TIME}$"
MINUTES = r"^(?P<minus>-)?(?P<m>\d{1,9}):(?P<s>[0-5]\d(?:[.,]\d+)?)$"  # a stopwatch's 4:20 and 4:20.5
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
    """Seconds; null where the text is no time or duration. With `in_minutes`, 4:20 is no hours and minutes."""
    sign = pl.when(pl.col("minus").is_null()).then(1).otherwise(-1)
    days, nothing = field("d") * DAY, pl.lit(None, pl.String)
    clock = folded.str.extract_groups(_CLOCK).struct.unnest()
    iso = folded.str.extract_groups(_ISO_DURATION).struct.unnest().with_columns(half=nothing)
    has_field = pl.any_horizontal(pl.col("d", "h", "m", "s").is_not_null())
    seconds = pl.when(has_field).then(sign * (days + seconds_of_time()).round(6))
    found = clock.select(seconds).to_series().fill_null(iso.select(seconds).to_series())
    if not in_minutes:
        return found
    short = folded.str.extract_groups(MINUTES).struct.unnest().with_columns(d=nothing, h=nothing, half=nothing)
    return short.select(seconds).to_series().fill_null(found)


def show_clock(seconds: float, in_minutes: bool = False) -> str:
    minutes, second = divmod(round(abs(seconds), 2 if in_minutes else 0), 60)
    hour, minute = divmod(int(minutes), 60)
    text = f"{minute}" if in_minutes and not hour else f"{hour}:{minute:02}"
    # Without seconds, "3:31" reads rightly also where a song's length was taken for hours.
    if second or in_minutes:
        text += f":{second:05.2f}".rstrip("0").removesuffix(".")
    return f"-{text}" if seconds < 0 else text
