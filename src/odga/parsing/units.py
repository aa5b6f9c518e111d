"""Currency signs, percent signs and common units, and which of them stand for the same thing."""

import re
from typing import NamedTuple

# A sign, and the currencies that it may stand for. A code such as "usd" stands for itself.
_MEANINGS = {
    **{code: code for code in ("usd", "eur", "gbp", "jpy", "cny", "chf", "inr", "cad", "aud", "brl")},
    **{code: code for code in ("sek", "nok", "dkk", "pln")},
    **{"$": "usd cad aud sgd hkd nzd twd brl", "us$": "usd", "a$": "aud", "c$": "cad", "r$": "brl", "s$": "sgd"},
    **{"hk$": "hkd", "nz$": "nzd", "nt$": "twd", "€": "eur", "£": "gbp", "¢": "cent", "kr": "sek nok dkk"},
    **{"¥": "jpy cny", "円": "jpy", "元": "cny", "rmb": "cny", "₹": "inr", "rs": "inr", "zł": "pln", "kč": "czk"},
    **{"₩": "krw", "₽": "rub", "₺": "try", "₪": "ils", "₫": "vnd", "฿": "thb"},
}
SHARES = ("%", "‰")
SIGNS = (*_MEANINGS, *SHARES)

CURRENCY = rf"(?:(?:kr|rs)\.|{'|'.join(map(re.escape, _MEANINGS))})"
SIGN = f"({'|'.join(map(re.escape, SIGNS))})"


def signs_like(sign: str) -> list[str]:
    """The signs that a cell may have in a column with this one. Bare numbers may be amounts of any currency."""
    if sign in SHARES:
        return [sign]
    meant = set(_MEANINGS.get(sign, "").split())
    return [other for other, meanings in _MEANINGS.items() if not sign or meant & set(meanings.split())]


class Unit(NamedTuple):
    quantity: str
    size: float  # in the quantity's smallest unit here
    zero: float = 0.0


_NAMES = {
    Unit("mass", 1): "mg milligram",
    Unit("mass", 1e3): "g gr gram gramm gramme",
    Unit("mass", 1e6): "kg kilo kilogram kilogramm",
    Unit("mass", 28_349.523125): "oz ounce",
    Unit("mass", 453_592.37): "lb pound",
    Unit("length", 1): "mm millimetre millimeter",
    Unit("length", 10): "cm centimetre centimeter",
    Unit("length", 1e3): "m metre meter",
    Unit("length", 1e6): "km kilometre kilometer",
    Unit("length", 25.4): "in inch inche",
    Unit("length", 304.8): "ft foot feet",
    Unit("length", 1_609_344): "mi mile",
    Unit("volume", 1): "ml millilitre milliliter",
    Unit("volume", 10): "cl",
    Unit("volume", 1e3): "l litre liter",
    Unit("time", 1): "s sec second",
    Unit("time", 60): "min minute",
    Unit("time", 3600): "h hr hour",
    Unit("time", 86_400): "day",
    Unit("speed", 1): "km/h kmh kph",
    Unit("speed", 1.609344): "mph",
    Unit("temperature", 1): "°c",
    Unit("temperature", 5 / 9, 32): "°f",
    Unit("dollars", 1): "$ usd us$",
    Unit("euros", 1): "€ eur euro",
    Unit("pounds", 1): "£ gbp",
}
_UNITS = {name: unit for unit, names in _NAMES.items() for name in names.split()}

# Between units that are often mistaken for each other: pounds, inches, feet, miles, months and minutes.
UNIT_FACTORS = 2.20462, 2.54, 3.28084, 1.609344, 12, 60


def unit_named(folded: str) -> Unit | None:
    name = folded.removesuffix(".")
    return _UNITS.get(name) or (_UNITS.get(name.removesuffix("s")) if len(name) > 2 else None)


def names_of(unit: Unit) -> list[str]:
    return _NAMES[unit].split()


def is_loose(number: float, unit: Unit | None) -> bool:
    """A day may be a working day, 1.30 h may be 1:30, and 5.10 ft may be 5 ft 10."""
    return unit == _UNITS["day"] or (number % 1 != 0 and unit in (_UNITS["h"], _UNITS["min"], _UNITS["ft"]))


def conversions(number: float, given: Unit) -> dict[Unit, float]:
    """The same amount in every unit of its quantity."""
    amount = (number - given.zero) * given.size
    return {unit: amount / unit.size + unit.zero for unit in _NAMES if unit.quantity == given.quantity}
