"""The dataclasses that a model file may hold, each under a tag that outlives its class name."""

from collections.abc import Callable
from typing import TypeVar

Part = TypeVar("Part")

CLASSES: dict[str, type] = {}
TAGS: dict[type, str] = {}


def stored(tag: str) -> Callable[[type[Part]], type[Part]]:
    """The tag and the field names are the file format: a change to them needs a new version and a migration.

    A field holds a number, text, None, an array, a sparse matrix, a Polars series of text, another stored dataclass,
    or a tuple or dictionary of those. Every tuned number that a score depends on must be a field.
    """

    def register(part: type[Part]) -> type[Part]:
        if CLASSES.setdefault(tag, part).__qualname__ != part.__qualname__:
            raise ValueError(f"{part.__name__} and {CLASSES[tag].__name__} are both stored as {tag!r}.")
        TAGS[part] = tag
        return part

    return register
