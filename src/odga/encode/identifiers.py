"""Telling keys from measurements, by a column's values and the common words in its name."""

import math
import re
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from odga.parsing.dates import YEARS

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
    r"|acct|order|invoice|ticket|transaction|policy|store|branch|doc|document|receipt|voucher|booking"
    r"|school|station|site|subject|firm|fips)"
    r"( ?(no|nr|num|number|#))?"
    r"|(kunden|personal|konto|artikel|auftrags|rechnungs) ?(nr|nummer)"
)
_PART_OF_NAME = re.compile(
    r"\b((first|middle|last|given|family|sur|fore|vor|nach) ?name|name (first|last|given|family))$"
)
ADDRESS_OR_UUID = re.compile(r"[^@\s]+@[^@\s]+\.\w+|\{?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?")


def named_as(name: str) -> Named:
    words = name_words(name)
    return next((named for named, rule in _NAME_RULES if rule.search(words)), Named.OTHER)


def named_by_values(name: str, numbers: NDArray[np.float64]) -> Named:
    """ "num" also ends the names of amounts, which trail off to the high side as numbers that are dealt out do not."""
    named, words = named_as(name), name_words(name)
    if named is not Named.NUMBERED or not name.lower().endswith("_num") or _PARTY.fullmatch(words) or not len(numbers):
        return named
    lowest, low, middle, high, _ = np.quantile(numbers, np.linspace(0, 1, FEWEST_CELLS))
    is_heap = low - lowest > high - low or numbers.max() - high > 2 * (high - middle)
    is_amount = named_as(words.removesuffix("num")) is Named.AMOUNT or (is_heap and not are_several_series(numbers))
    return Named.AMOUNT if is_amount else named


def is_part_of_name(name: str) -> bool:
    """Whether a column holds first names or surnames, which strangers share."""
    return _PART_OF_NAME.search(name_words(name)) is not None


def are_named_keys(whole: NDArray[np.float64], name: str, named: Named) -> bool:
    """Whether the name says that whole numbers stand for things. Small ones may be pages, or counts of the word."""
    if named is Named.KEY or whole.max() < 100:
        return named is Named.KEY
    least = 100 if _PARTY.fullmatch(name_words(name)) else 1000 if named is Named.NUMBERED else None
    return least is not None and bool(np.median(whole) >= least and whole.min() >= 0)


def name_words(name: str) -> str:
    unhumped = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[a-z]+|\d+|[^\W\d_a-z]+|[#№]", unhumped.lower()))


def are_serials(whole: NDArray[np.float64], named: Named) -> bool:
    """Whether whole numbers, in file order, identify their rows."""
    if named is Named.SERIAL:
        return len(np.unique(whole)) >= min(len(whole), 10)
    if named is Named.AMOUNT or len(whole) < FEWEST_CELLS or not 0 <= whole.min() <= whole.max() - len(whole) / 2:
        return False
    ordered = np.sort(whole)
    repeats = int(np.count_nonzero(ordered[1:] == ordered[:-1]))
    if repeats > 0.2 * len(whole):
        return False
    if named is Named.NUMBERED:
        return True
    if named is Named.HEADLESS_FIRST and ordered[len(whole) // 2] >= 1e6 and not are_rounded(whole):
        return True
    if ordered[0] >= YEARS[0] and ordered[-1] <= YEARS[1]:
        return False
    # The birthday bound: n draws from a range r repeat about n²/2r times. Serial numbers never do, in any order.
    spread = 2 * (ordered[3 * len(whole) // 4] - ordered[len(whole) // 4])
    never_repeat = len(whole) ** 2 / (2 * spread) >= 10 * max(repeats, 1) and repeats <= 0.1 * len(whole)
    is_measured = have_wild_value(whole) or _are_running_totals(ordered)
    return bool((np.diff(whole) == 1).all() or (never_repeat and not is_measured))


def _are_running_totals(ordered: NDArray[np.float64]) -> bool:
    """Whether the steps scatter about a usual size, as a meter's do.

    Those between serial numbers are mostly equal or, where numbers are left out by chance, often short.
    """
    steps = np.diff(ordered)
    usual = np.median(steps)
    return bool(np.mean(steps == usual) < 0.4 and np.mean(steps <= math.ceil(usual / 4)) < 0.12)


def have_wild_value(whole: NDArray[np.float64]) -> bool:
    """Whether a few values lie far from all others. If only the values suggest keys, such a column is scored."""
    distinct = np.unique(whole)
    if len(distinct) < 20:
        return False
    few = len(distinct) // 10
    low, high = distinct[few], distinct[-1 - few]
    return bool(max(low - distinct[0], distinct[-1] - high) > 3 * (high - low))


def are_several_series(whole: NDArray[np.float64]) -> bool:
    """Whether the numbers come from three or more ranges of very different size, as several firms' invoice numbers do.

    A measurement that spans as many powers of ten spreads smoothly over them, and one in two units has two heaps.
    """
    if whole.max() < 1e5 or len(np.unique(whole)) < len(whole) / 2:
        return False
    sizes = np.log10(whole[whole >= 1])
    low, high = np.quantile(sizes, [0.05, 0.95])
    if high - low < 2.5 or are_rounded(whole[whole >= 10**high]):
        return False
    heaps, peak, valley = 0, 0, 0
    for count in [*np.bincount((4 * sizes).astype(np.intp)).tolist(), 0]:  # in quarters of a power of ten
        if _towers(peak, valley, len(sizes)) and _towers(peak, count, len(sizes)):
            heaps, peak, valley = heaps + 1, count, count
        elif count < valley:
            peak, valley = count, count
        peak = max(peak, count)
    return heaps >= 3


def _towers(peak: int, valley: int, total: int) -> bool:
    """Whether a count is far above another, and not by chance."""
    return peak > 3 * valley and peak - valley > max(3 * math.sqrt(peak + valley), 0.01 * total)


def are_rounded(whole: NDArray[np.float64]) -> bool:
    return bool(np.mean(whole % 10 == 0) > 0.5)
