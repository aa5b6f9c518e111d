"""Which parts of AutoODGA's method are in use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from odga.detectors.ruler import Ruler, SecondOpinion
from odga.kernels.matrix import Array


@dataclass(frozen=True)
class Recipe:
    selection: float  # the share of rows, the least fit ones, that do not become parents
    neighbours: bool
    interpolation: bool

    def rulers(
        self, views: Sequence[Array], least_steps: Sequence[float], handicaps: Sequence[float | None]
    ) -> tuple[Ruler | SecondOpinion | None, ...]:
        """For the neighbour view and the interpolation view. One with a handicap is second, unless it is alone."""

        def fit(distances: Array, least_step: float, handicap: float | None) -> Ruler | SecondOpinion:
            if handicap is None or not (self.neighbours and self.interpolation):
                return Ruler.fit(distances, least_step)
            return SecondOpinion.fit(distances, least_step, handicap)

        parts = zip((self.neighbours, self.interpolation), views, least_steps, handicaps, strict=True)
        return tuple(fit(view, least, handicap) if used else None for used, view, least, handicap in parts)

    @staticmethod
    def measure(views: Sequence[Array], rulers: Sequence[Ruler | SecondOpinion | None]) -> list[Array]:
        return [
            ruler(view) if ruler else np.full(len(view), -np.inf) for view, ruler in zip(views, rulers, strict=True)
        ]
