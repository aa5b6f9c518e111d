"""When two cells name the same category."""

import re
from datetime import datetime
from decimal import Context, Decimal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.parsing.text import MISSING, blank_for_null, fold

_LONGEST_NUMBER = 60
# An exponent needs its sign, or the codes 1e2 and 10e1 would be one level.
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]\d{1,3})?")
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:.*)?")
_EXACT = Context(prec=_LONGEST_NUMBER)
_TYPOGRAPHY = str.maketrans("’‘“”–—−", "''\"\"---")

# Between single spaces: printable ASCII, and the letters of Latin, Cyrillic and Chinese that `fold` only lowers.
_SIMPLE_WORD = "[!-~À-Öà-ÿА-я\u4e00-\u9fff]+"
_SIMPLE = rf"^{_SIMPLE_WORD}(?: {_SIMPLE_WORD})*$"
_SHORTEST_NUMBER = r"^(?:0|-?[1-9]\d*|-?(?:0|[1-9]\d*)\.\d*[1-9])$"
_FEWEST_IN_BULK = 200  # cells
MIXER = np.uint64(0x9E3779B97F4A7C15)  # Its products spread the bits of a hash.
_HASHED_AT_ONCE = 2**14  # keys


def level_key(text: str) -> str:
    """The same for all spellings of a level, such as "Red" and " red", or 1, 1.0 and 01. Empty for a missing cell."""
    key = fold(text)
    if key in MISSING:
        return ""
    key = key.translate(_TYPOGRAPHY)
    if len(key) <= _LONGEST_NUMBER and _PLAIN_NUMBER.fullmatch(key):
        return f"{_EXACT.plus(Decimal(key.replace(',', '.'))).normalize(_EXACT):f}"
    if _ISO_MOMENT.fullmatch(key):
        try:
            return datetime.fromisoformat(key.upper()).isoformat()
        except ValueError:
            return key
    return key


def level_keys(text: pl.Series) -> pl.Series:
    """`level_key` of every cell; a null gives the empty key. Only unusual spellings are read one by one."""
    text = blank_for_null(text)
    if len(text) < _FEWEST_IN_BULK:
        return pl.Series(text.name, [level_key(cell) for cell in text.to_list()], pl.String)
    keys = text.str.to_lowercase().str.replace(rf"^0{{1,9}}(\d{{1,{_LONGEST_NUMBER - 9}}})$", "$1")
    may_change = keys.str.contains(f"^(?:{_PLAIN_NUMBER.pattern}|{_ISO_MOMENT.pattern})$")
    is_key = keys.str.contains(_SIMPLE) & ~keys.is_in(list(MISSING))
    others = (~is_key | (may_change & ~keys.str.contains(_SHORTEST_NUMBER))).arg_true()
    if others.is_empty():
        return keys
    rest = text.gather(others)
    distinct = rest.unique()
    return keys.scatter(others, rest.replace_strict(distinct, [level_key(cell) for cell in distinct.to_list()]))


def code_keys(text: pl.Series) -> pl.Series:
    """As `level_keys`, but a code keeps its leading zeros."""
    stripped = blank_for_null(text).str.strip_chars()
    return stripped.zip_with(stripped.str.contains(r"^0\d+$"), level_keys(text))


def key_hashes(keys: pl.Series) -> NDArray[np.uint64]:
    """64 bits for each key, and 0 for the empty one. Models store them, so they must never change, as Polars' may."""
    runs = (keys.slice(start, _HASHED_AT_ONCE).cast(pl.Binary) for start in range(0, len(keys), _HASHED_AT_ONCE))
    return np.concatenate([np.empty(0, np.uint64), *(_hashes(run.to_list()) for run in runs)])


def _hashes(keys: list[bytes]) -> NDArray[np.uint64]:
    """Each byte is multiplied by a random number that belongs to its place in the key, and the sum is mixed."""
    lengths, joined = np.fromiter(map(len, keys), np.int64), np.frombuffer(b"".join(keys), np.uint8)
    starts = np.cumsum(lengths) - lengths
    weights = mixed_bits(np.arange(1, lengths.max() + 1, dtype=np.uint64))
    terms = weights[np.arange(len(joined)) - np.repeat(starts, lengths)] * (joined + np.uint64(1))
    sums = np.zeros(len(keys), np.uint64)
    sums[lengths > 0] = np.add.reduceat(terms, starts[lengths > 0])
    return mixed_bits(sums)


def mixed_bits(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output for this many steps. 0 stays 0."""
    bits = bits * MIXER
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
