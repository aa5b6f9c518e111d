"""The lines of an ARFF file: attributes, and dense or sparse rows."""

import re
from typing import NamedTuple

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
# A quote counts only at the start of a cell, and a percent sign only at the start of a word.
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%]|(?<=[^\s'\"}}])%)*+")
_WEIGHT = re.compile(r"(?:,|(?<=\})|\s)\s*\{\s*([^\s{}]+)\s*\}$")
_COMMA_CELL = re.compile(rf"(?:^|,)\s*((?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)")
_SPACED_CELL = re.compile(rf"{_QUOTED}|[^\s,]+")
_SPARSE_CELL = re.compile(rf"[\s,]*(\d+)\s+({_QUOTED}|[^\s,]+)|[\s,]*(\S+)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Attribute(NamedTuple):
    name: str
    declaration: str

    @property
    def is_numeric(self) -> bool:
        return self.declaration.lower().startswith(("numeric", "real", "integer"))

    @property
    def levels(self) -> list[str]:
        if not self.declaration.startswith("{"):
            return []
        listed = self.declaration[1:].rpartition("}")[0]
        cells = (_COMMA_CELL if "," in listed else _SPACED_CELL).findall(listed)
        return [level for level in map(_value, cells) if level is not None]


class Instance(NamedTuple):
    """A dense row has all its cells, and a sparse one those that it names. A missing cell is None."""

    cells: list[str | None] | dict[int, str | None]
    weight: str | None


def parse_attribute(line: str) -> Attribute | None:
    match = _ATTRIBUTE.match(line)
    return Attribute(_value(match[1]) or "", _without_comment(match[2])) if match else None


def parse_instance(line: str, width: int) -> Instance | None:
    """None if the line is no row of that width. Commas, tabs or spaces separate cells."""
    line = _without_comment(line)
    if weight := line.endswith("}") and _WEIGHT.search(line):
        line = line[: weight.start()].rstrip()
    cells = _sparse_cells(line, width) if line.startswith("{") else _dense_cells(line, width)
    return None if cells is None else Instance(cells, weight[1] if weight else None)


def _dense_cells(line: str, width: int) -> list[str | None] | None:
    cells = _COMMA_CELL.findall(line) if "'" in line or '"' in line else line.split(",")
    if len(cells) != width:
        cells = _SPACED_CELL.findall(line)
    return list(map(_value, cells)) if len(cells) == width else None


def _sparse_cells(line: str, width: int) -> dict[int, str | None] | None:
    pairs = _SPARSE_CELL.findall(line[1:-1].rstrip(", \t"))
    if not line.endswith("}") or any(other or int(index) >= width for index, _, other in pairs):
        return None
    return {int(index): _value(cell) for index, cell, _ in pairs}


def _without_comment(line: str) -> str:
    return match[0].rstrip() if "%" in line and (match := _BEFORE_COMMENT.match(line)) else line


def _value(cell: str) -> str | None:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return None if cell in ("?", "") else cell
