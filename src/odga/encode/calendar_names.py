"""Columns whose names say that they are a part of the calendar."""

import re

from odga.encode.identifiers import name_words

YEAR, MONTH, DAY = r"year|yr|jahr|ann[eé]e|año|年份?", r"month|monat|mois|mes|月份?", r"day|tag|jour|d[ií]a|日"
_WITHIN_A_YEAR = rf"{MONTH}|{DAY}|quarter|qtr|week|wk|quartal|woche|kw|季度|周"
_UNITS = rf"{YEAR}|{_WITHIN_A_YEAR}"
_CALENDAR = re.compile(
    rf"(?!.*\b(per|of|a|last|this) )(.* )?({_UNITS}|weekday|dow|season|period|yearmonth|yyyymm|batch|run)"
    rf"( (name|no|num|number|id|key))?$|({_UNITS}) of "
)


def is_calendar(name: str) -> bool:
    """Such as "month" or "fiscal_week". In one delivery, such a column may look like a constant."""
    return _CALENDAR.match(name_words(name)) is not None


def comes_round(name: str) -> bool:
    """Whether its values will return, as those of a month do and those of a year or a batch do not."""
    return is_calendar(name) and re.search(rf"\b({_WITHIN_A_YEAR})\b", name_words(name)) is not None
