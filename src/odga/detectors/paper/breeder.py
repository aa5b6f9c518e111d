"""The parameters of the genetic algorithm, which ODGA and InterpolatedKMeans share."""

from dataclasses import fields
from numbers import Real
from typing import Any

from odga.detectors.constraints import Interval
from odga.detectors.paper.centroid_base import COUNT
from odga.detectors.paper.interpolation import Breeding

_PROBABILITY = Interval(Real, 0, 1, closed="both")
BREEDING_CONSTRAINTS: dict[str, list[Any]] = {
    "parent_rate": [Interval(Real, 0, 1, closed="right")],
    "crossover_rate": [_PROBABILITY],
    "mutation_rate": [_PROBABILITY, None],
    "n_generations": [COUNT],
    "n_rounds": [COUNT],
    "max_growth": [Interval(Real, 0, None, closed="left")],
}


def breeding_of(estimator: Any) -> Breeding:
    return Breeding(**{field.name: getattr(estimator, field.name) for field in fields(Breeding)})
