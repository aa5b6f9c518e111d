"""Scoring the profiles of entities, whose columns already say how strange each is in some way."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.detectors.auto.calibration import Calibration
from odga.detectors.auto.count import count_discoveries
from odga.encode.points import Points
from odga.encode.space import Space
from odga.events.profiles import DESCRIPTION, POWER, measure_names
from odga.findings.blame import Blame, blame_on_cells
from odga.kernels.matrix import Array
from odga.stored import stored


@stored("profile scorer")
@dataclass(frozen=True)
class ProfileScorer:
    centres: Array  # these two undo the scale of the cells
    spreads: Array
    calibration: Calibration
    power: float = POWER

    @classmethod
    def fit(cls, points: Points, space: Space) -> "ProfileScorer":
        assert space.cells is not None
        centres, spreads = space.cells.centres - 1, space.cells.spreads
        combined = ((points.cells * spreads + centres).clip(0) ** POWER).sum(axis=1) ** (1 / POWER)
        return cls(
            centres,
            spreads,
            Calibration.fit(
                combined, count_discoveries(combined - np.median(combined)), np.empty((len(points), 0), bool)
            ),
        )

    def score(self, points: Points) -> Array:
        return self.calibration(self._parts(points).sum(axis=1) ** (1 / self.power))

    def blame(self, points: Points) -> Blame:
        return blame_on_cells(self._parts(points), points)

    def _parts(self, points: Points) -> Array:
        return np.asarray((points.cells * self.spreads + self.centres).clip(0) ** self.power)


def profile_roles(profiles: pl.DataFrame) -> dict[str, str]:
    """The description is only kept, as an empty column is."""
    measures = dict.fromkeys(measure_names(profiles), "number")
    return dict.fromkeys(profiles.columns, "identifier") | measures | {DESCRIPTION: "empty"}
