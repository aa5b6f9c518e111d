"""JSON text in which only the changed values are written anew. Lists, nesting, types and spacing stay as they are."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from odga.pipeline.repaired.repairs import Copy, Repair, cannot_copy, spliced, with_byte_order
from odga.read.source import Source
from odga.read.table import JsonPlace
from odga.write.streams import byte_output

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_LITERAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false")


@contextmanager
def json_copy(path: str, source: Source, place: JsonPlace) -> Iterator[Copy]:
    with source.open() as stream:
        raw = stream.read()
    encoding = with_byte_order(place.encoding, raw)
    text, edits, done = raw.decode(encoding), list[tuple[int, int, str]](), 0
    repairs: list[Repair] = []

    def copy(batch: tuple[int, list[Repair]]) -> None:
        nonlocal done
        repairs.extend(repair._replace(row=done + repair.row) for repair in batch[1])
        done += batch[0]

    yield copy
    records = list(_values(text, 0))
    if place.under is not None:
        start = _cells(text, records[0][0])[place.under][0] if place.under else records[0][0]
        records = list(_values(text, start + 1))
    for row, _, _, new in repairs:
        start, end = records[row - done]  # From the end, since a header may come first.
        spans = _cells(text, start)
        for key, value in ((place.keys[column], value) for column, value in new.items()):
            if key in spans:
                edits.append((*spans[key], _spelt(value, text[slice(*spans[key])])))
            elif spans and text[start] == "{" and "." not in key:
                edits.append((end - 1, end - 1, f", {_spelt(key, '')}: {_spelt(value, '')}"))
            else:
                raise cannot_copy(source.name, f"row {row}")
    with byte_output(path) as target:
        target.write(spliced(raw, encoding, edits, source.name))


def _values(text: str, position: int) -> Iterator[tuple[int, int]]:
    """The spans of the values, and of keys too, up to a closing bracket."""
    while (between := _BETWEEN.match(text, position)) and text[between.end() : between.end() + 1] not in "]}":
        position = _DECODER.raw_decode(text, between.end())[1]
        yield between.end(), position


def _cells(text: str, start: int, prefix: str = "") -> dict[str, tuple[int, int]]:
    """The spans in the record at `start`, under the keys that the reader gives them."""
    spans = list(_values(text, start + 1))
    if text[start] == "[":
        return {str(place): span for place, span in enumerate(spans)}
    found: dict[str, tuple[int, int]] = {}
    for (key_start, _), span in zip(spans[::2], spans[1::2], strict=True):
        key = prefix + _DECODER.raw_decode(text, key_start)[0]
        found |= _cells(text, span[0], f"{key}.") if text[span[0]] == "{" else {key: span}
    return found


def _spelt(value: object, old: str) -> str:
    """A column of several types was read as text, but a number that replaces a number stays one."""
    if isinstance(value, str) and _LITERAL.fullmatch(value) and _LITERAL.fullmatch(old):
        return value
    return json.dumps(value, ensure_ascii=old.isascii() and "\\u" in old)
