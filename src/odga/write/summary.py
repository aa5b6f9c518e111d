"""What a run found, in a size that does not grow with the rows. The terminal and the report both show it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from odga.deliveries.shifts import Shift
from odga.findings.causes import Entry, Finding
from odga.findings.clues import Diagnosis
from odga.kernels.matrix import Array
from odga.wording import counted, percentage

_BINS = 56
_LARGEST_SCORE = 1e300


@dataclass(frozen=True)
class StrangeRow:
    row: int  # counted from 0 over all the input, without headers
    rank: int  # 1 is the strangest
    score: float
    is_outlier: bool
    identity: str  # the row's identifier cells, and its file if there are several; may be empty
    diagnosis: Diagnosis
    line: int | None = None  # in its file or sheet, counted from 1; see `Summary.line_noun`
    text: str = ""  # the start of the free text that its reason is about, if it is about one
    entries: Sequence[Entry] = ()  # its part in each finding
    twin: str = ""  # "duplicate of row 17"


@dataclass(frozen=True)
class RowMap:
    """A uniform sample of the rows, and the strangest ones, laid out in a plane."""

    rows: Array
    places: Array  # x and y
    scores: Array


@dataclass(frozen=True)
class Entities:
    """What the rows are, if each stands for many events."""

    plural: str  # "users"
    n_events: int


@dataclass(frozen=True)
class Summary:
    source: str
    method: str
    n_rows: int
    n_flagged: int
    threshold: float
    contamination: float | str
    histogram: tuple[Array, Array]  # edges and counts of all scores; see `score_histogram`
    strangest: tuple[StrangeRow, ...]  # by rank; for a report, the top ones and then the first few of every group
    groups: tuple[tuple[str, int], ...]  # each pattern among all flagged rows, with its count; the largest first
    roles: dict[str, str]
    notes: tuple[str, ...]  # how the input was read
    shifts: tuple[Shift, ...]
    n_set_aside: int = 0  # rows that are not flagged, but were scored without their broken cells
    row_map: RowMap | None = None
    line_noun: str = "line"  # what `line` is called in this input
    lessons: tuple[str, ...] = ()  # what the model has learnt: "Amount is judged within VendorNum"
    causes: tuple[Finding, ...] = ()  # the largest first
    cells: pl.DataFrame = field(default_factory=pl.DataFrame)  # the first lines of `--cells`
    n_cells: int | None = None  # suspect ones. Of `causes`, two rules may share one, and an event stands for several.
    rules: dict[str, int] = field(default_factory=dict)  # the user's, each with the number of rows that break it
    own_cells: pl.DataFrame | None = None  # of a table: a row for each of `strangest`, without ignored columns
    entities: Entities | None = None

    @property
    def n_suspect_cells(self) -> int:
        return self.n_cells or sum(found.n_rows for found in self.causes if found.is_of_cells)

    @property
    def n_sure_cells(self) -> int:
        return sum(found.n_sure for found in self.causes)

    @property
    def columns_by_role(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for name, role in self.roles.items():
            columns.setdefault(role, []).append(name)
        return columns

    @property
    def duplicates(self) -> list[Finding]:
        return [found for found in self.causes if found.is_of_repeats]

    @property
    def has_threshold(self) -> bool:
        """When told to flag nothing, a model puts its threshold at the highest score, where it says nothing."""
        is_highest = bool(self.strangest) and math.isclose(self.strangest[0].score, self.threshold, rel_tol=0.01)
        return bool(self.n_flagged) or not is_highest


def headline(findings: Summary) -> str:
    """The answer in one sentence."""
    n, flagged = findings.n_rows, findings.n_flagged
    rows = f"{n:,} {findings.entities.plural}" if findings.entities else counted(n, "row")
    if not isinstance(findings.contamination, str):
        count = f"{flagged:,} of {rows} {'is' if flagged == 1 else 'are'}" if flagged else f"None of {rows} is"
        share = findings.contamination
        setting = f"to flag the strangest {100 * share:g}%" if share else "to pass all the fitted rows"
        return f"{count} flagged, with the threshold set {setting}."
    if not flagged:
        return f"No outliers in {rows}."
    return f"{flagged:,} of {rows} ({percentage(flagged, n)}) {'is an outlier' if flagged == 1 else 'are outliers'}."


def compress(scores: Array | float) -> Array:
    """The axis for scores: nearly even among ordinary rows, while a million lies only three times as far out as 4."""
    return np.asarray(np.arcsinh(np.arcsinh(np.clip(np.asarray(scores, float), -_LARGEST_SCORE, _LARGEST_SCORE) / 2)))


def score_histogram(scores: Array, threshold: float) -> tuple[Array, Array]:
    """Edges and counts, in bins of equal width on the `compress` axis.

    The threshold is an edge and a bin includes its upper edge, so each bin holds only flagged rows or none.
    """
    ends = [min(float(scores.min(initial=0)), threshold), threshold, max(float(scores.max(initial=1)), threshold)]
    low, cut, high = compress(np.array(ends)).tolist()
    width = (high - low) / _BINS
    below, above = int((cut - low) / width + 1.01), int((high - cut) / width + 1.01)
    places = np.minimum(cut + width * np.arange(-below, above + 1), compress(_LARGEST_SCORE))
    edges = 2 * np.sinh(np.sinh(places))
    edges[below] = threshold
    return edges, np.histogram(scores, [-np.inf, *np.nextafter(edges[1:-1], np.inf), np.inf])[0]
