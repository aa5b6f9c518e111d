"""An .xlsx workbook, copied part by part. Other sheets, formats, formulas and charts all stay as they are.

The libraries that edit workbooks rewrite them, and lose the charts and the formulas' last values on the way.
"""

import datetime as dt
import posixpath
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from html import escape
from pathlib import Path
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from odga.atomic import replacing
from odga.parsing.text import text_of
from odga.pipeline.repaired.repairs import Copy, Repair, cannot_copy
from odga.read.source import Source
from odga.read.table import SheetPlace
from odga.write.excel_limits import decimal_places

Values = dict[int, dict[int, object]]  # by line and column

_BOOK, _RELATIONS, _CHAIN = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/calcChain.xml"
_ROW = re.compile(r'(<((?:\w+:)?)row\b[^>]*?\br="(\d+)"[^>]*?(?<!/)>)(.*?)(?=</\2row>)', re.DOTALL)
_CELL = re.compile(r'<((?:\w+:)?)c\b([^>]*?\br="([A-Z]+\d+)"[^>]*?)(?:/>|>(.*?)</\1c>)', re.DOTALL)
_NO_NUMBER = re.compile(r'\bt="(?!n")')
_MERGE = re.compile(r'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+):([A-Z]+\d+)"\s*(?:/>|></[\w:]+>)')
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")


def suits(path: str, source: Source) -> bool:
    return Path(path.lower()).suffix[1:] == source.extension in ("xlsx", "xlsm") and zipfile.is_zipfile(source.path)


@contextmanager
def workbook_copy(path: str, source: Source, sheet: SheetPlace) -> Iterator[Copy]:
    repairs: list[Repair] = []
    yield lambda batch: repairs.extend(batch[1])
    with replacing(path) as draft, zipfile.ZipFile(source.path) as old, zipfile.ZipFile(draft, "w") as new:
        parts = _changed_parts(old, sheet, repairs, source.name) if repairs else {}
        for part in old.infolist():
            if (content := parts.get(part.filename, old.read(part))) is not None:
                new.writestr(part, content)


def _changed_parts(
    archive: zipfile.ZipFile, sheet: SheetPlace, repairs: Sequence[Repair], name: str
) -> dict[str, str | None]:
    """None stands for a part to leave out."""
    book, relations = archive.read(_BOOK).decode(), archive.read(_RELATIONS).decode()
    first_day = dt.datetime(1904, 1, 1) if re.search(r'date1904="(1|true)"', book) else dt.datetime(1899, 12, 30)
    sheet_part = _part_of(sheet.name, book, relations)
    olds = {repair.line: dict(zip(sheet.columns, repair.old, strict=False)) for repair in repairs}
    news = {line: {sheet.columns[place]: value for place, value in new.items()} for _, line, _, new in repairs}
    cells, waiting = _unmerged(archive.read(sheet_part).decode(), sheet, olds, news)

    def changed_row(row: re.Match[str]) -> str:
        start, prefix, line, cells = row.groups()
        if int(line) not in waiting:
            return row[0]
        numbers = {xl_cell_to_rowcol(cell[3])[1] for cell in _CELL.finditer(cells) if not _NO_NUMBER.search(cell[2])}
        for column, value in waiting.pop(int(line)).items():
            if column in numbers and _moment(olds.get(int(line), {}).get(column)):  # a date, read as text among words
                value = _moment(value) or value
            if (cells := _with_cell(cells, prefix, int(line), column, _content(value, prefix, first_day))) is None:
                raise cannot_copy(name, f"the formula in {xl_rowcol_to_cell(int(line) - 1, column)}")
        return str(start + cells)

    cells = _ROW.sub(changed_row, cells)
    if waiting:
        raise cannot_copy(name, f"row {min(waiting)}")
    # Excel then works the formulas out anew, and rebuilds its list of them.
    book = re.sub(r"(<(?:\w+:)?calcPr)\b", r'\1 fullCalcOnLoad="1"', re.sub(r' fullCalcOnLoad="\w*"', "", book))
    lists = {part: archive.read(part).decode() for part in (_RELATIONS, "[Content_Types].xml")}
    lists = {part: re.sub(r"<[^<>]*calcChain[^<>]*/>", "", content) for part, content in lists.items()}
    return {sheet_part: cells, _BOOK: book, _CHAIN: None, **lists}


def _moment(text: object) -> dt.datetime | None:
    with suppress(ValueError):
        if isinstance(text, str) and re.fullmatch(r"\d{4}-\d\d-\d\d( [\d:.]+)?", text):
            return dt.datetime.fromisoformat(text)
    return None


def _unmerged(xml: str, sheet: SheetPlace, old: Values, changes: Values) -> tuple[str, Values]:
    """A merged cell that changes for one row is split, and its other rows get the old value."""
    kept = {}

    def split(merge: re.Match[str]) -> str:
        (top, left), (bottom, right) = map(xl_cell_to_rowcol, merge.groups())
        lines = sheet.lines[bisect_left(sheet.lines, top + 1) : bisect_right(sheet.lines, bottom + 1)]
        hits = [(line, column) for line in lines for column in changes.get(line, ()) if left <= column <= right]
        if not hits or (top == bottom and hits == [(top + 1, left)]):
            return merge[0]
        kept.update({(line, left): old[hits[0][0]].get(left) for line in lines if line > top + 1})
        return ""

    xml = re.sub(r"<(\w+:)?mergeCells\b[^>]*>\s*</(\w+:)?mergeCells>", "", _MERGE.sub(split, xml))
    for (line, column), value in kept.items():
        changes.setdefault(line, {}).setdefault(column, value)
    return re.sub(r'(<(?:\w+:)?mergeCells) count="\d+"', r"\1", xml), changes


def _part_of(sheet: str, book: str, relations: str) -> str:
    entry = next(entry for entry in ElementTree.fromstring(book).iterfind(".//{*}sheet") if entry.get("name") == sheet)
    identifier = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(link.attrib["Target"] for link in ElementTree.fromstring(relations) if link.get("Id") == identifier)
    return posixpath.normpath(posixpath.join("xl", target)).lstrip("/")


def _with_cell(cells: str, prefix: str, line: int, column: int, content: tuple[str, str]) -> str | None:
    """The cell keeps its style. None if it holds a formula that other cells share."""
    start, end, style = len(cells), len(cells), ""
    for cell in _CELL.finditer(cells):
        if (place := xl_cell_to_rowcol(cell[3])[1]) == column:
            if re.search(r'<(\w+:)?f\b[^>]*\bref="', cell[4] or ""):
                return None
            start, end, style = *cell.span(), "".join(re.findall(r'\ss="\d+"', cell[2]))
        elif place > column:
            start, end = min(start, cell.start()), min(end, cell.start())
            break
    kind, value = content
    cell_name = xl_rowcol_to_cell(line - 1, column)
    return f'{cells[:start]}<{prefix}c r="{cell_name}"{style} t="{kind}">{value}</{prefix}c>{cells[end:]}'


def _content(value: object, prefix: str, first_day: dt.datetime) -> tuple[str, str]:
    """A cell's type and its XML. A column that mixes numbers with words was read as text, so numbers may be text."""
    if isinstance(value, dt.time):
        value = dt.datetime.combine(first_day, value)
    if isinstance(value, dt.date):
        moment = value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
        value = (moment - first_day) / dt.timedelta(days=1)
    if value is None:
        return "n", ""
    if isinstance(value, bool):
        return "b", f"<{prefix}v>{value:d}</{prefix}v>"
    text = text_of(value)
    if isinstance(value, int | float) or decimal_places(text) is not None:
        return "n", f"<{prefix}v>{text}</{prefix}v>"
    text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(text, quote=False))
    return "inlineStr", f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
