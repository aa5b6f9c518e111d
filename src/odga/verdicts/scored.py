"""What verdicts are learnt from, and what they are applied to."""

from typing import NamedTuple, Protocol

from odga.cells.table_views import TableViews
from odga.encode.encoder import Encoder
from odga.encode.points import Points
from odga.encode.table_cells import TableCells
from odga.findings.blame import Scorer
from odga.findings.references import References
from odga.kernels.matrix import Array


class Scored(NamedTuple):
    """Rows as the model sees them before any verdict."""

    points: Points
    table: TableCells | None
    scores: Array
    whole: Points | None = None  # the points with all their cells, if some are set aside

    def take(self, rows: Array) -> "Scored":
        table, whole = None if self.table is None else self.table.take(rows), self.whole and self.whole[rows]
        return Scored(self.points[rows], table, self.scores[rows], whole)


class Fitted(Protocol):
    """The parts of a `Model` that verdicts build on."""

    @property
    def threshold(self) -> float: ...

    @property
    def encoder(self) -> Encoder: ...

    @property
    def scorer(self) -> Scorer: ...

    @property
    def references(self) -> References: ...

    @property
    def table_views(self) -> TableViews: ...
