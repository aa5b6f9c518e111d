"""Telling keys from measurements, by a column's values and the common words in its name."""

import re
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

FEWEST_CELLS = 5  # any fewer may all differ by chance


class Named(Enum):
    SERIAL = auto()  # counts rows, though it may restart in each group
    KEY = auto()  # names a thing, and is never an amount
    NUMBERED = auto()  # an invoice number, but also a page number
    PERSONAL = auto()  # a name or an address
    MOMENT = auto()
    AMOUNT = auto()
    HEADLESS_FIRST = auto()
    OTHER = auto()


# Tried in order on the name's words, in lower case and joined by spaces.
_NAME_PATTERNS = {
    Named.SERIAL: r"^(#|№|no|nr|s no|sl no|sr no|idx|index( level 0)?|unnamed 0|row|serial|编号)$"
    r"|^seq$|^(row|serial|record|seq|sequence) ?(no|nr|num|number|id|index)$|序号$|行号$",
    Named.KEY: r"\b(id|key|uuid|guid|sku|isbn|iban|ssn|zip|zipcode|postcode|plz|code|phone|telephone|hash)$|^id\b"
    r"|^(user|customer|order|product|item|patient|session)id$|(编号|编码|代码|号码|单号|学号|工号|账号|证号|邮编|电话)$",
    Named.NUMBERED: r"(\b(no|num|number|ref)|#|nr|nummer|号)$",
    Named.PERSONAL: r"\b((first|last|sur|user|full|file|nick)?name|e?mail|address|url|path)$|(姓名|名称|邮箱|地址)$",
    Named.MOMENT: r"\b(date|datum|datetime|timestamp|epoch)\b|\b(at|ts|stamp)$|^(last )?(created|updated|modified)$"
    r"|^((start|end|event|unix|create|update) )?time$|日期|时间戳",
    Named.AMOUNT: r"\b(price|cost|amount|salary|salaries|wage|pay|income|revenue|sale|profit|balance|total|value|count"
    r"|quantity|qty|size|byte|weight|height|length|area|volume|distance|duration|age|score|population|gdp|cap)s?\b"
    r"|[价额量费龄]|工资|收入",
    Named.HEADLESS_FIRST: r"^(column 1|0)$",
}
_NAME_RULES = [(named, re.compile(pattern)) for named, pattern in _NAME_PATTERNS.items()]
_PARTY = re.compile(
    r"(customer|client|employee|emp|staff|member|user|patient|student|respondent|participant|vendor|supplier|account"
    r"|acct|order|invoice|ticket|transaction|policy|store|branch|doc|document|receipt|voucher|booking)"
    r"( ?(no|nr|num|number|#))?"
    r"|(kunden|personal|konto|artikel|auftrags|rechnungs) ?(nr|nummer)"
)
ADDRESS_OR_UUID = re.compile(r"[^@\s]+@[^@\s]+\.\w+|\{?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?")


def named_as(name: str) -> Named:
    words = _words(name)
    return next((named for named, rule in _NAME_RULES if rule.search(words)), Named.OTHER)


def are_party_numbers(whole: NDArray[np.float64], name: str) -> bool:
    """Whether whole numbers stand for customers, accounts and the like. Small ones may be counts of the word."""
    return bool(_PARTY.fullmatch(_words(name)) and np.median(whole) >= 100 and whole.min() >= 0)


def _words(name: str) -> str:
    unhumped = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[a-z]+|\d+|[^\W\d_a-z]+|[#№]", unhumped.lower()))


def are_keys(whole: NDArray[np.float64], named: Named) -> bool:
    """Whether whole numbers, in file order, identify their rows."""
    if named is Named.SERIAL:
        return len(np.unique(whole)) >= min(len(whole), 10)
    if named is Named.AMOUNT or len(whole) < FEWEST_CELLS:
        return False
    ordered = np.sort(whole)
    repeats = int(np.count_nonzero(ordered[1:] == ordered[:-1]))
    if ordered[0] < 0 or repeats > 0.2 * len(whole):
        return False
    if named is Named.NUMBERED or (np.diff(whole) == 1).all():
        return True
    if named is Named.HEADLESS_FIRST and ordered[len(whole) // 2] >= 1e6 and not are_rounded(whole):
        return True
    # The birthday bound: n draws from a range r repeat about n²/2r times. Serial numbers never do, in any order.
    spread = 2 * (ordered[3 * len(whole) // 4] - ordered[len(whole) // 4])
    return bool(len(whole) ** 2 / (2 * spread) >= 10 * max(repeats, 1)) and repeats <= 0.1 * len(whole)


def are_rounded(whole: NDArray[np.float64]) -> bool:
    return bool(np.mean(whole % 10 == 0) > 0.5)
