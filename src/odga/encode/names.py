"""Finding columns by name: exactly, or else ignoring case and spaces."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from odga.errors import InputError, TableError
from odga.parsing.text import fold

MODEL_NEEDS_IT = "which the model needs."


def unique_names(names: Iterable[str]) -> list[str]:
    """A repeated name gets the first number that no other name has: a, a_2, a_3."""
    given = list(names)
    taken = set(given)
    if len(taken) == len(given):
        return given
    uses, unique = dict.fromkeys(given, 0), []
    for name in given:
        uses[name] += 1
        while uses[name] > 1 and f"{name}_{uses[name]}" in taken:
            uses[name] += 1
        unique.append(name if uses[name] == 1 else f"{name}_{uses[name]}")
        taken.add(unique[-1])
    return unique


def places_of(
    wanted: Sequence[str],
    given: Sequence[str],
    others: Collection[str] = (),
    table: str | None = None,
    why: str = MODEL_NEEDS_IT,
) -> list[int]:
    """Where each wanted column is among the given ones. One that is named exactly as any `others` cannot stand in."""
    places = {name: place for place, name in enumerate(given)}
    spare = by_loose_name(places.keys() - {*wanted, *others})
    found = []
    for name in wanted:
        if name not in places and fold(name) not in spare:
            rest = f'has no column "{name}", {why}{did_you_mean(name, spare.values())}'
            raise TableError(rest) if table is None else InputError(f"{table} {rest}")
        found.append(places[name if name in places else spare.pop(fold(name))])
    return found


def by_loose_name(names: Iterable[str]) -> dict[str, str]:
    # Sorted, so that the order of the columns does not choose between "Age" and "AGE".
    return {fold(name): name for name in sorted(names)}


def did_you_mean(wanted: str, names: Iterable[str]) -> str:
    loose, wanted = by_loose_name(names), fold(wanted)
    close = get_close_matches(wanted, loose, n=1) or [name for name in loose if len(wanted) > 2 and wanted in name]
    return f' Did you mean "{loose[close[0]]}"?' if close else ""
