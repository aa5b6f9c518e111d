"""What calamine does not say of a zipped workbook: how far a sheet reaches, and which cells an .ods file merges."""

import re
import zipfile
from xml.etree.ElementTree import iterparse

from odga import limits
from odga.errors import InputError
from odga.read.source import Source

_CELL_ADDRESS = re.compile(rb"""[<:]c\s(?:[^>]*?\s)?r=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

CellRange = tuple[tuple[int, int], tuple[int, int]]  # The row and column of two corners, from 0.


def merged_ranges_in_ods(source: Source, title: str) -> list[CellRange]:
    ranges: list[CellRange] = []
    row = column = 0
    with zipfile.ZipFile(source.path) as archive, archive.open("content.xml") as stream:
        for _, element in iterparse(stream):
            tag = element.tag.removeprefix(_TABLE)
            if tag in ("table-cell", "covered-table-cell"):
                if (n_rows := int(element.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    ranges.append(((row, column), (row + n_rows - 1, column)))
                column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
            elif tag == "table-row":
                row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            elif tag == "table":
                if element.get(f"{_TABLE}name") == title:
                    break
                ranges, row = [], 0
            element.clear()
    return ranges


def check_extent(source: Source) -> None:
    """Calamine allocates the whole rectangle around an xlsx sheet's cells, and aborts the process if it cannot."""
    with zipfile.ZipFile(source.path) as archive:
        for member in archive.namelist():
            height, width, tail = 0, 0, b""
            with archive.open(member) as stream:
                while block := stream.read(2**22):
                    if addresses := _CELL_ADDRESS.findall(tail + block):
                        letters, numbers = map(set, zip(*addresses, strict=True))
                        height = max(height, *map(int, numbers))
                        width = max(width, *map(_column_number, letters))
                    tail = block[-256:]
            if height * width > limits.MAX_SHEET_CELLS:
                raise InputError(
                    f"{source.name} has a sheet that spans {height:,} rows and {width:,} columns, past the limit of "
                    f"{limits.MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8])))
