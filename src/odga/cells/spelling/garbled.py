"""Text that went through the wrong encoding on its way: "MÃ¼ller", or a replacement character."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from odga.cells.cell_checks import Doubt, Doubted, Remark, doubted_texts
from odga.cells.suspects import CellKind, Proof
from odga.encode.table_cells import TableCells
from odga.stored import stored

_EVIDENCE = Remark("a wrong encoding has damaged some of its characters", "damaged by a wrong encoding")


@stored("garbled text")
@dataclass(frozen=True)
class Garbled:
    columns: tuple[str, ...]
    signs: str = "\ufffd|Ã[\u0080-¿Ÿœ–„]|Â[\u00a0-¿]|â€"
    confidence: float = 0.85
    sure_confidence: float = 0.97

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        for name in self.columns:
            if name in rows and not rows.series(name).dtype.is_numeric():
                text = rows.text(name)
                if text.str.len_chars().sum() < text.str.len_bytes().sum():  # Not all of it is ASCII.
                    places = text.str.contains(self.signs).arg_true().to_numpy()
                    yield from doubted_texts(rows, name, places, self._doubts_of)

    def _doubts_of(self, cells: pl.Series) -> dict[int, Doubt]:
        return dict(enumerate(map(self._doubt, cells)))

    def _doubt(self, cell: str) -> Doubt:
        try:
            return Doubt(
                CellKind.TYPO, self.sure_confidence, cell.encode("cp1252").decode(), _EVIDENCE, Proof.RESPELLING
            )
        except UnicodeError:
            return Doubt(CellKind.UNREADABLE, self.confidence, None, _EVIDENCE)
