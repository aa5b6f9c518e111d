"""LIBSVM text. Parsed here because scikit-learn's reader stops at indices of 2^31."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from odga.errors import InputError
from odga.read.source import Source
from odga.read.table import Piece, ReadOptions, Table
from odga.read.text import Block, Text, open_text
from odga.wording import excerpt

_BYTES_AT_ONCE = 2**22


@dataclass(frozen=True)
class _LineFormat:
    text: Text
    width: int
    side_columns: list[str]


def pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    text = open_text(source, options.encoding)
    layout = _survey(text)
    for block in text.blocks(batch_bytes):
        yield block.piece(partial(_read_block, layout))


def _survey(text: Text) -> _LineFormat:
    """Take a pass over the file, so that every batch has the same columns."""
    width, has_label, has_qid = 0, False, False
    for block in text.blocks(_BYTES_AT_ONCE):
        lines = _lines(block)
        found = lines.str.extract_all(r"[0-9]+:").explode().str.strip_suffix(":").cast(pl.Int64, strict=False)
        largest = found.max()
        width = max(width, largest + 1 if isinstance(largest, int) else 0)
        has_label |= lines.str.contains(r"^[^:\s]+(?:\s|$)").any()
        has_qid |= lines.str.contains("qid:", literal=True).any()
    if not width:
        raise InputError(f"{text.source.name} has no features such as 3:0.5. If it is not LIBSVM, give its --format.")
    return _LineFormat(text, width, ["label"] * has_label + ["qid"] * has_qid)


def _lines(block: Block) -> pl.Series:
    """Every line, without its comment."""
    with block.text.naming_bad_bytes():
        (content := block.utf8()).decode()
    lines = pl.Series("line", content.splitlines(), pl.Binary).cast(pl.String)
    return lines.str.replace("#.*", "").str.strip_chars()


def _read_block(layout: _LineFormat, block: Block) -> Table:
    name = layout.text.source.name
    lines = _lines(block)
    numbers = block.first_line + np.flatnonzero((lines != "").to_numpy())
    lines = lines.filter(lines != "")
    side = pl.DataFrame({"label": lines.str.extract(r"^([^:\s]+)(?:\s|$)"), "qid": lines.str.extract(r"qid:(\S+)")})
    features = lines.str.replace(r"^[^:\s]+(?:\s|$)", "").str.replace(r"qid:\S+", "")
    # A pair takes ten times its text while it is parsed, so take few lines at once.
    step = max(1, int(len(lines) * _BYTES_AT_ONCE / (lines.estimated_size() + 1)))
    pairs = pl.concat(_parse_pairs(features.slice(start, step), name) for start in range(0, len(lines) or 1, step))
    starts = np.concatenate([[0], features.str.count_matches(r"\S+").to_numpy().cumsum(dtype=np.int64)])
    index_type = np.int32 if max(layout.width, pairs.height) <= np.iinfo(np.int32).max else np.int64
    arrays = (
        pairs["value"].to_numpy(writable=True),
        pairs["index"].to_numpy().astype(index_type),
        starts.astype(index_type),
    )
    matrix = csr_array(arrays, shape=(len(lines), layout.width))
    matrix.sum_duplicates()
    kept = side.select(layout.side_columns) if layout.side_columns else None
    notes = layout.text.notes()
    return Table(name, matrix, kept, notes=notes, decimal=".", has_header=False, is_open_ended=True, lines=numbers)


def _parse_pairs(features: pl.Series, name: str) -> pl.DataFrame:
    words = features.str.extract_all(r"\S+").explode().drop_nulls()
    halves = words.str.splitn(":", 2).struct.rename_fields(["index", "value"]).struct.unnest()
    pairs = halves.cast({"index": pl.Int64, "value": pl.Float64}, strict=False)
    is_valid = ((pairs["index"] >= 0) & pairs["value"].is_not_null()).fill_null(False)
    if not is_valid.all():
        raise InputError(f"{name} has {excerpt(words.filter(~is_valid)[0])} where LIBSVM needs a pair such as 3:0.5.")
    return pairs
