"""What a run found, in a size that does not grow with the rows. The terminal and the report both show it."""

from dataclasses import dataclass

from odga.explain.clues import Diagnosis
from odga.kernels.matrix import Array


@dataclass(frozen=True)
class StrangeRow:
    row: int  # counted from 0 over all the input, without headers
    rank: int  # 1 is the strangest
    score: float
    is_outlier: bool
    identity: str  # the row's identifier cells, and its file if there are several; may be empty
    diagnosis: Diagnosis


@dataclass(frozen=True)
class RowMap:
    """A uniform sample of the rows, and the strangest ones, laid out in a plane."""

    rows: Array
    places: Array  # x and y
    scores: Array


@dataclass(frozen=True)
class Findings:
    source: str
    method: str
    n_rows: int
    n_flagged: int
    threshold: float
    contamination: float | str
    histogram: tuple[Array, Array]  # edges and counts of all scores; see `score_histogram`
    strangest: tuple[StrangeRow, ...]  # by rank
    groups: tuple[tuple[str, int], ...]  # each pattern among all flagged rows, with its count; the largest first
    roles: dict[str, str]
    notes: tuple[str, ...]  # how the input was read
    shifts: tuple[str, ...]
    row_map: RowMap | None = None
