"""Dates and moments in the usual spellings, as days since 1970."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl

from odga.parsing.clocks import DAY, HOUR, TIME, field, seconds_of_time
from odga.parsing.text import MISSING, PLAINLY_MISSING, fold, fold_all

_EPOCH = datetime(1970, 1, 1)
YEARS = (1800, 2100)  # Whole numbers between these may be years.
_MICROSECONDS_A_DAY = DAY * 1_000_000
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d{1,6})?(Z|[-+]\d\d:\d\d)?)?")
_ISO_DAYS = (-354_285, 2_932_897)  # the years 1000 to 9999
_LONGEST, _LONGEST_DAY = 80, len("31. 12. 2024")

# English, German, French, Spanish, Italian, Portuguese and Dutch. Three letters or more of a name will do.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de|at)\b| -$|[(\[].*[)\]]$"
)
_ZONE = r"(?: ?(?:z|utc|[a-z]{2,3}t))?(?: ?(?P<sign>[-+])(?P<zone_h>\d\d?):?(?P<zone_m>\d\d)?)?"
_TIME_IN_DATE = rf"[t ]{TIME}{_ZONE}"
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?(?:[-/.月월] ?(\d\d?) ?[日号일.]?|[月월])|(\d{4})[-/](\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_MONTH_FIRST = re.compile(r"(\d\d?)[-/]((?:19|20)\d\d)")
_QUARTER = re.compile(r"(\d{4})[-/ ]?q([1-4])|q([1-4])[-/ ](\d{4})")
_COMPACT = re.compile(r"((?:1[89]|2[01])\d\d)(\d\d)(\d\d)(?:\.0)?")
# A day, hours, minutes and seconds: with no marks, or with those of Oracle, SAS, web logs and file names.
_ODD_MOMENTS = (r"^(\d{8})[t _]?(\d\d)(\d\d)(\d\d)(\D|$)", r"^(\d\S{4,9}?\d)[t _:](\d\d?)[:.-](\d\d)[:.-](\d\d)(\D|$)")

# A bare number in a date column: the range that is plausible, the number for 1970, and the units in a day.
SPREADSHEET_DAYS = (10_000, 80_000, 25_569, 1)
UNIX_TIMES = tuple((1e8 * ticks, 5e9 * ticks, 0, DAY * ticks) for ticks in (1, 10**3, 10**6, 10**9))


def is_date(text: str) -> bool:
    return len(text) <= _LONGEST and _day_number(_day_part(fold(text)), None) is not None


def has_one_reading(text: str) -> bool:
    """Whether it is one day in any country and century, and names no time zone. Q2 2023 is no day."""
    folded = fold(text)
    day, time = _day_part(folded), re.search(_TIME_IN_DATE, folded)
    numbers, has_month_name = re.findall(r"\d+", day), not _MONTHS.keys().isdisjoint(re.findall(r"[^\W\d]+", day))
    is_whole = len(numbers) + has_month_name == 3 and any(len(number) == 4 for number in numbers)
    has_zone = time is not None and not re.fullmatch(TIME, time[0][1:])
    return is_whole and not has_zone and _day_number(day, "dmy") == _day_number(day, "mdy")


def has_offset(text: str) -> bool:
    """Whether it is a moment whose clock is not that of UTC."""
    time = re.search(_TIME_IN_DATE, fold(text))
    return time is not None and any(int(part or 0) for part in time.group("zone_h", "zone_m"))


def date_order_of(text: pl.Series) -> str | None:
    """The order of day and month that most of the telling cells have; None if no cell tells."""
    lead = 0
    starts = text.filter(~text.str.contains(r"^\d{3}")).str.strip_chars().str.head(_LONGEST_DAY)
    for start, count in starts.alias("start").value_counts().iter_rows():
        if match := _YEAR_LAST.match(fold(start)):
            lead += count * ((int(match[1]) > 12) - (int(match[3]) > 12))
    return None if lead == 0 else "dmy" if lead > 0 else "mdy"


def parse_dates(text: pl.Series, order: str | None = None) -> pl.Series:
    """Days since 1970 in UTC: NaN where the cell is missing, null where it is unreadable."""
    days = days_of(_parse_iso(text))
    if days.has_nulls():
        days.scatter(text.is_in(PLAINLY_MISSING).fill_null(True).arg_true(), float("nan"))
    if days.has_nulls():
        rest = days.is_null().arg_true()
        days.scatter(rest, _parse_any(text.gather(rest), order))
    return days


def days_of(moments: pl.Series) -> pl.Series:
    """Of typed dates or moments; null outside the years that are written with four digits."""
    if moments.dtype == pl.Date:
        days = moments.to_physical().cast(pl.Float64)
    else:  # NumPy divides exactly, so that a moment gives the same float in a batch of any size.
        days = pl.Series(moments.dt.epoch("us").to_numpy() / _MICROSECONDS_A_DAY, nan_to_null=True)
    return days.set(~days.is_between(*_ISO_DAYS, closed="left").fill_null(True), None)


def _parse_iso(text: pl.Series) -> pl.Series:
    """The cells that have the same ISO 8601 form as the first such cell."""
    match = next(filter(None, map(_ISO.fullmatch, text.drop_nulls().head(20).to_list())), None)
    if match is None:
        return pl.repeat(None, len(text), dtype=pl.Date, eager=True)
    between, seconds, fraction, zone = match.groups()
    if between is None:
        return text.str.to_date("%Y-%m-%d", strict=False, cache=False)
    # Polars is several times faster with a fraction of a fixed length.
    digits = {0: "", 4: "%.3f", 7: "%.6f"}.get(len(fraction or ""), "%.f")
    form = f"%Y-%m-%d{between}%H:%M{':%S' * bool(seconds)}{digits}{zone if zone == 'Z' else '%:z' * bool(zone)}"
    return text.str.to_datetime(form, time_unit="us", strict=False, cache=False)


def _parse_any(text: pl.Series, order: str | None) -> pl.Series:
    distinct = text.unique()
    if distinct.str.contains(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}$").all():  # Most such columns have no times.
        numbers = pl.Series([_day_number(day, order) for day in distinct.to_list()], dtype=pl.Float64)
        return numbers[text.cast(pl.Enum(distinct)).to_physical()]
    iso = distinct.str.replace("T", " ", literal=True).str.to_datetime(
        "%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False
    )
    # The format alone would take the 24 of 24-01-02 for a year.
    is_iso = iso.is_not_null() & distinct.str.contains(r"^[1-9]\d{3}-")
    rest = distinct.filter(~is_iso)
    microseconds = pl.concat([iso.filter(is_iso).dt.epoch("us").cast(pl.Float64), _parse_spelled(rest, order)])
    days = pl.Series(microseconds.to_numpy() / _MICROSECONDS_A_DAY).set(microseconds.is_null(), None)
    return text.replace_strict(pl.concat([distinct.filter(is_iso), rest]), days, return_dtype=pl.Float64)


def show_date(days: float, zone_label: str = "") -> str:
    seconds = min(max(days, -719_162), 2_932_896) * DAY  # the years 1 to 9999
    moment = (_EPOCH + timedelta(seconds=round(seconds))).isoformat(" ").removesuffix(":00")
    return (moment + zone_label).removesuffix(" 00:00")


def _parse_spelled(text: pl.Series, order: str | None) -> pl.Series:
    """Microseconds since 1970. Times are read in bulk; the days, which are few, one by one."""
    folded = fold_all(text)
    for pattern in _ODD_MOMENTS:
        folded = folded.str.replace(pattern, "${1}t${2}:${3}:${4}${5}")
    day = folded.str.replace(_TIME_IN_DATE, " ").str.strip_chars(" ,")
    numbers = {part: _day_number(part, order) for part in day.unique() if len(part) <= _LONGEST}
    parts = folded.str.extract_groups(_TIME_IN_DATE).struct.unnest()
    parts = parts.with_columns(
        day=pl.Series([numbers.get(part) for part in day.to_list()], dtype=pl.Float64),
        number=folded.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False),
        missing=folded.is_in(list(MISSING)),
    )
    zone = (field("zone_h") * HOUR + field("zone_m") * 60) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    moment = pl.col("day") * _MICROSECONDS_A_DAY + ((seconds_of_time() - zone) * 1e6).round()
    counts = [
        pl.when(pl.col("number").is_between(low, high)).then((pl.col("number") - zero) * (_MICROSECONDS_A_DAY / units))
        for low, high, zero, units in (SPREADSHEET_DAYS, *UNIX_TIMES)
    ]
    value = pl.coalesce(pl.when(field("h") <= 24).then(moment), *counts, pl.when("missing").then(float("nan")))
    return parts.select(value).to_series()


def _day_part(folded: str) -> str:
    for pattern in _ODD_MOMENTS:
        folded = re.sub(pattern, r"\1t\2:\3:\4\5", folded)
    return re.sub(_TIME_IN_DATE, " ", folded, count=1).strip(" ,")


@lru_cache(maxsize=50_000)
def _day_number(text: str, order: str | None) -> int | None:
    for year, month, day in _readings(text, order):
        try:
            return date(_full_year(year), int(month), int(day)).toordinal() - _EPOCH.toordinal()
        except (ValueError, OverflowError):
            continue
    return None


def _readings(text: str, order: str | None) -> list[tuple[str, str | int, str | int]]:
    """The years, months and days that the text may stand for, the likeliest first."""
    text = _FILLER.sub(" ", text).strip(" ,")
    if match := _COMPACT.fullmatch(text):
        return [(match[1], match[2], match[3])]
    if match := _YEAR_FIRST.fullmatch(text):
        return [(match[1] or match[4], match[2] or match[5], match[3] or 1)]
    if match := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = match.groups()
        day_first = order == "dmy" if order else mark != "/"
        return [(year, second, first), (year, first, second)][:: 1 if day_first else -1]
    if match := _MONTH_FIRST.fullmatch(text):
        return [(match[2], match[1], 1)]
    if match := _QUARTER.fullmatch(text):
        return [(match[1] or match[4], 3 * int(match[2] or match[3]) - 2, 1)]
    words, numbers = re.findall(r"[^\d\s,./'-]+", text), re.findall(r"\d+", text)
    if len(words) != 1 or words[0] not in _MONTHS:
        return []
    # Excel shows a month as May-24, and a day as 24-May.
    if len(numbers) == 1 and (len(numbers[0]) == 4 or re.fullmatch(r"\D+-\d\d", text)):
        return [(numbers[0], _MONTHS[words[0]], 1)]
    if len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return [(year, _MONTHS[words[0]], day)] if len(year) in (2, 4) else []
    return []


def _full_year(year: str) -> int:
    # A fixed pivot, so that a file reads the same in any year.
    return int(year) if len(year) == 4 else 1950 + (int(year) - 50) % 100
