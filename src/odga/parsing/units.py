"""Currency signs and percent signs, and which of them stand for the same thing."""

import re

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
