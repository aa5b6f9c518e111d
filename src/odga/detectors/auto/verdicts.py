"""What the user's verdicts have taught a model."""

from dataclasses import dataclass
from typing import NamedTuple

from odga.encode.points import Points
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored


class Scored(NamedTuple):
    """Rows as the model sees them before any verdict."""

    points: Points
    table: TableCells | None
    scores: Array


@stored("verdicts")
@dataclass(frozen=True)
class Verdicts:
    pass
