"""Which encoding a text file has."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice

from odga import limits
from odga.read.source import Source

# With cp1250 among them, chardet takes some Spanish and British files for it.
_ENCODINGS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "gb18030", "cp932", "big5", "cp949")
_CHUNK_BYTES = 2**18
_SEARCHED_BYTES = 2**28
_JUDGED_CHUNKS = 16
_CELL = re.compile(rb"[^,;\t\r\n]+")


def find_encoding(source: Source) -> str | None:
    """The encoding's name in Python, or None for bytes that are not text."""
    sample = source.head(_CHUNK_BYTES)
    if sample.startswith(codecs.BOM_UTF8):
        return "utf-8"
    is_wide = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or sample.count(0) > sample.count(b"\n")
    if not is_wide:
        # chardet knows prose. Digits and repeats drown the few words of a table, so it gets each of those once.
        cells: dict[bytes, None] = {}
        for chunk in islice(_chunks_beyond_ascii(source), _JUDGED_CHUNKS):
            if "\ufffd" not in chunk.decode(errors="replace"):
                return "utf-8"
            cells.update(dict.fromkeys(cell for cell in _CELL.findall(chunk) if not cell.isascii()))
        sample = b"\n".join([b"", *cells, b""])
        as_utf8 = sample.decode(errors="surrogateescape")
        if len(re.findall("[^\0-\x7f\udc80-\udcff]", as_utf8)) >= len(re.findall("[\udc80-\udcff]", as_utf8)):
            return "utf-8"  # Seldom valid by chance, so the rest are bad bytes, which reading reports.
        if not re.search(rb"[\x80-\xff]{2}", sample):
            return "cp1252"  # Lone accents and signs. In the others, they come in runs.
    import chardet

    return chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]


def _chunks_beyond_ascii(source: Source) -> Iterator[bytes]:
    with source.open() as stream:
        while stream.tell() < _SEARCHED_BYTES and (chunk := stream.read(_CHUNK_BYTES)):
            rest_of_line = stream.readline(limits.MAX_LINE_BYTES)
            if not (chunk.isascii() and rest_of_line.isascii()):
                yield chunk + rest_of_line
