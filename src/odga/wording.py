"""Counts, lists and quotations, as messages and reports spell them."""

from collections.abc import Iterable, Sequence

_MOST_LISTED = 12
_MOST_QUOTED_CHARACTERS = 60


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def joined(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def excerpt(text: str, length: int = 40) -> str:
    """Quote a user's text for a one-line message."""
    shown = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * length]).split())
    return f'"{shown}"' if len(shown) <= length else f'"{shown[:length]}…"'


def listed(names: Iterable[str]) -> str:
    """The first few names, quoted."""
    names = list(names)
    rest = len(names) - _MOST_LISTED
    return ", ".join(map(excerpt, names[:_MOST_LISTED])) + (f" and {rest:,} more" if rest > 0 else "")


def shortened(text: str) -> str:
    text = " ".join(text[: 4 * _MOST_QUOTED_CHARACTERS].split())
    return text if len(text) <= _MOST_QUOTED_CHARACTERS else f"{text[:_MOST_QUOTED_CHARACTERS]}…"
