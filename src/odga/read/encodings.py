"""Which encoding a text file has."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice

from odga import limits
from odga.errors import InputError
from odga.read.source import Source

# With cp1250 among them, chardet takes some Spanish and British files for it.
_ENCODINGS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "gb18030", "cp932", "big5", "cp949")
_CHUNK_BYTES = 2**18
_SEARCHED_BYTES = 2**28
_JUDGED_CHUNKS = 16
_LEAST_CONFIDENCE = 0.002  # Below it, no language fits at all. One real word gives several times as much.
_CELL = re.compile(rb"[^,;\t\r\n]+")


def find_encoding(source: Source) -> str | None:
    """The encoding's name in Python, or None for bytes that are not text."""
    head = source.head(_CHUNK_BYTES)
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or head.count(0) > head.count(b"\n"):
        return _detect(head)[0]
    # chardet knows prose. Digits and repeats drown the few words of a table, so it gets each of those once.
    cells: dict[bytes, str] = {}
    for chunk in islice(_chunks_beyond_ascii(source), _JUDGED_CHUNKS):
        if not count_bad_bytes(chunk.decode(errors="surrogateescape")):
            return "utf-8"
        cells |= {cell: cell.decode(errors="surrogateescape") for cell in _CELL.findall(chunk) if not cell.isascii()}
    n_valid = sum(len(re.findall(r"[^\0-\x7f]", cell)) for cell in cells.values() if not count_bad_bytes(cell))
    if n_valid >= sum(map(count_bad_bytes, cells.values())):
        return "utf-8"  # Seldom valid by chance, so the rest are bad bytes, which reading reports.
    words = b"\n".join([b"", *cells, b""])
    if not re.search(rb"[\x80-\xff]{2}", words):
        return "cp1252"  # Lone accents and signs. Other scripts come in runs.
    encoding, confidence = _detect(words)
    if encoding is None or confidence >= _LEAST_CONFIDENCE:
        return encoding
    if re.search(rb"[\x80-\xff]{4}", words):
        raise InputError(
            f"{source.name} has too few words to tell its encoding, which may be {encoding}. "
            "Give its --encoding, such as shift_jis, gbk or cp1251."
        )
    return "cp1252"


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # Unlike a look-up, this also refuses codecs that are not for text.
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8, utf-16, gbk or cp1252.") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def count_bad_bytes(text: str) -> int:
    """In text decoded with "surrogateescape". Replacement characters would not do: sound files have them too."""
    return len(re.findall("[\udc80-\udcff]", text))


def _detect(sample: bytes) -> tuple[str | None, float]:
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"], found["confidence"]


def _chunks_beyond_ascii(source: Source) -> Iterator[bytes]:
    with source.open() as stream:
        while stream.tell() < _SEARCHED_BYTES and (chunk := stream.read(_CHUNK_BYTES)):
            rest_of_line = stream.readline(limits.MAX_LINE_BYTES)
            if not (chunk.isascii() and rest_of_line.isascii()):
                yield chunk + rest_of_line
