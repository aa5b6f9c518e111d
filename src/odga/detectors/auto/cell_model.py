"""AutoODGA's model of numbers and categories: selection, islands and the two views."""

from dataclasses import dataclass

import numpy as np

from odga.detectors.auto.families import Families
from odga.detectors.auto.grain import least_steps
from odga.detectors.auto.islands import Placed, island_reliefs
from odga.detectors.auto.memory import Memory, copy_counts, random_probes
from odga.detectors.auto.minorities import spared_rows
from odga.detectors.auto.neighbourhoods import Neighbourhoods
from odga.detectors.auto.recipe import Recipe
from odga.detectors.auto.selection import Survey
from odga.detectors.auto.spans import Spans
from odga.detectors.auto.straighten import Straightener
from odga.detectors.ruler import Ruler, SecondOpinion
from odga.detectors.threshold import END_OF_ORDINARY
from odga.encode.points import MOST_NARROW_CELLS, Attributes, Points
from odga.explain.blame import RowBlame
from odga.kernels.matrix import Array, squared_norms
from odga.stored import stored

_LEAST_ISLAND_STEP = 0.35  # standard deviations
_HANDICAP = 0.8
# Blends need the edges of a population too, so they lose only this part of the rows that selection removes.
_BLEND_SELECTION = 0.25
_MOST_LIFT = 0.95


@stored("format 1 CellModel")
@dataclass(frozen=True)
class CellModel:
    straightener: Straightener
    neighbourhoods: Neighbourhoods
    blends: Families | Spans
    blend_reliefs: Array  # by island
    memory: Memory
    # An outlying island is no crowd of outliers, but it is odd: its rows rise part of the way to the end of the
    # ordinary scores.
    lifts: Array
    rulers: tuple[Ruler | SecondOpinion | None, ...]  # neighbour view, interpolation view; None if switched off

    @classmethod
    def fit(cls, points: Points, attributes: Attributes, recipe: Recipe, rng: np.random.Generator) -> "CellModel":
        """`points` come in random order."""
        cells, (n, d) = points.cells, points.cells.shape
        attributes = attributes[:d]
        narrow, measured = d <= min(MOST_NARROW_CELLS, n / 2), ~attributes.is_indicator
        varies = cells.any(axis=0)
        measured_share = float((measured & varies).sum() / max(len(np.unique(attributes.attribute[varies])), 1))
        probes = random_probes(d, rng)
        distinct = copy_counts(_marked(points), probes) > 0
        survey = Survey.of(cells, distinct, measured & narrow, attributes.zeros, measured_share)
        rows = Placed(survey.straightener(cells), points.gaps, survey.islands)

        spared = spared_rows(cells, ~measured & narrow, survey.unfitness)
        core = spared | (survey.unfitness <= 1 - recipe.selection)
        bent = survey.straightener.halfway(cells, rows.cells)
        neighbourhoods, far = Neighbourhoods.fit(bent, rows.islands, core, measured_share)
        parents = spared | (survey.unfitness <= 1 - recipe.selection * _BLEND_SELECTION)
        blends, misfits = (
            Families.fit(rows, parents, attributes, measured_share, rng)
            if narrow
            else Spans.fit(rows, parents & distinct)
        )
        reliefs = island_reliefs(misfits, rows.islands)
        distances = np.column_stack([far, misfits / reliefs[rows.islands]])
        memory = Memory.of(_marked(points)[distinct], distances[distinct], probes)
        memory.recall(_marked(points), np.sqrt(squared_norms(cells)), distances)

        # In a table the neighbours lead. In wide data either view may be blind, so they count alike.
        handicaps = (None, _HANDICAP * measured_share if narrow else None)
        views = _with_surprises(distances, points)
        least_step, least_misfit_step = least_steps(cells, rows.islands, survey.unfitness, measured_share)
        rulers = recipe.rulers(views, (least_step, least_misfit_step if narrow else least_step), handicaps)
        return cls(survey.straightener, neighbourhoods, blends, reliefs, memory, _lifts(survey), rulers)

    def score(self, points: Points) -> Array:
        rows, _, views = self._views(points)
        scores = np.maximum(*views)
        return np.asarray(scores + self.lifts[rows.islands] * np.maximum(END_OF_ORDINARY - scores, 0))

    def blame(self, points: Points) -> list[RowBlame]:
        """Each row is explained by the view that gave its score."""
        rows, crowds, (far, misfit) = self._views(points)
        offsets = self.straightener.halfway(points.cells, rows.cells) - self.neighbourhoods.centres[crowds]
        if points.gaps is not None:
            offsets[points.gaps] = 0
        blames = [RowBlame(cells=shares) for shares in np.square(offsets, dtype=np.float64)]
        chosen = np.flatnonzero(misfit > far)
        misfitting = Placed(rows.cells[chosen], None if rows.gaps is None else rows.gaps[chosen], rows.islands[chosen])
        for row, blame in zip(chosen, self.blends.blame(misfitting), strict=True):
            blames[row] = blame if blame.band is None else blame._replace(band=self.straightener.undo(blame.band))
        return blames

    def _views(self, points: Points) -> tuple[Placed, Array, list[Array]]:
        """The straightened rows, the closest crowd of each, and the scores in each view."""
        straight = self.straightener(points.cells)
        bent = self.straightener.halfway(points.cells, straight)
        norms = squared_norms(bent)
        crowds, far = self.neighbourhoods.closest(bent, norms)
        rows = Placed(straight, points.gaps, self.neighbourhoods.islands[crowds])
        distances = np.column_stack([far, self.blends.misfits(rows) / self.blend_reliefs[rows.islands]])
        self.memory.recall(_marked(points), np.sqrt(norms), distances)
        return rows, crowds, Recipe.measure(_with_surprises(distances, points), self.rulers)


def _lifts(survey: Survey) -> Array:
    steps = Ruler.fit(survey.remoteness, _LEAST_ISLAND_STEP)(survey.remoteness)
    populations = np.bincount(survey.islands)
    typical = np.array([np.median(steps[survey.islands == island]) for island in range(len(populations))])
    typical[populations.argmax()] = 0
    return np.asarray((typical / END_OF_ORDINARY).clip(0, _MOST_LIFT))


def _marked(points: Points) -> Array:
    """A gap and a median both give a cell of 0, but not the same row."""
    return points.cells if points.gaps is None else points.cells + points.gaps * np.float32(np.pi)


def _with_surprises(distances: Array, points: Points) -> tuple[Array, Array]:
    """Each view adds them in its own norm."""
    far, misfit = distances.T
    if not points.surprises.nnz:
        return far, misfit
    return np.hypot(far, np.sqrt(squared_norms(points.surprises))), (misfit**4 + points.largest_surprise() ** 4) ** 0.25
