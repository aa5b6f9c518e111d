"""Lines below a header that say more about its columns: units, types, a survey's questions, or a ruled line."""

import re
from collections.abc import Sequence

from odga.parsing import is_missing

_RULE = re.compile(r"[-+=:\s]*")
_SURVEY_CODE = re.compile(r'QID\d+\w*|\{"ImportId".*')
_BRACKETED = re.compile(r"[(\[].*[)\]]")
_MEASURE = (
    r"(?:[kcmµμundhg]?(?:[mgslvwjn]|mol|pa|hz|wh|ah|bar|cal|b|a)|[hdtky]|°[cf]?|deg(?:rees?)? ?[cf]?"
    r"|rad|hrs?|mins?|secs?"
    r"|(?:second|minute|hour|day|week|month|year|unit|piece|gram|met(?:er|re)|lit(?:er|re)|mile|tonne|dollar|euro)s?"
    r"|yrs?|pcs|stk|count|percent|in|ft|mi|lbs?|oz|gal|psi|rpm|mph|bpm|pp[mb]|mmhg|[tkm]?(?:eur|usd|gbp|chf|cny|jpy)"
    r"|[$€£¥%‰元]|int(?:eger)?|float|double|number|numeric|string|text|date|[ymdhs]{2,4}(?:[-/.: ][ymdhs]{2,4})+)"
    r"(?:\^?-?[123²³]|32|64)?"
)
_UNIT = re.compile(rf"(?:in |1/)?{_MEASURE}(?:[/ ·*]{_MEASURE})*", re.IGNORECASE)


def is_legend(cells: Sequence[str], words: Sequence[str]) -> bool:
    """`words` are the cells that stand over numbers or dates. Unusual words alone are no evidence: "pending" is one."""
    filled = [cell.strip() for cell in cells if not is_missing(cell)]
    if all(_RULE.fullmatch(cell) for cell in cells):
        return True
    if not words:
        return False
    if all(map(_SURVEY_CODE.fullmatch, words)) or 2 * sum(word.endswith(("?", "？")) for word in words) > len(words):
        return True
    # Beside a name, single letters are more often codes, such as M for missing.
    are_units = all(_UNIT.fullmatch(word.strip("()[]")) for word in words) and max(map(len, words)) > 1
    return all(map(_is_unit, filled)) or (len(words) > 1 and are_units)


def is_survey_code(cells: Sequence[str]) -> bool:
    """Whether this is the line that survey tools put below their questions."""
    return any(map(_SURVEY_CODE.fullmatch, cells)) and all(
        _SURVEY_CODE.fullmatch(cell) or not cell.strip() for cell in cells
    )


def _is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell) or _BRACKETED.fullmatch(cell))
