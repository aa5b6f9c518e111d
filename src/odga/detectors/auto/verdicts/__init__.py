"""What the user's verdicts have taught a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from odga.detectors.auto.verdicts.scored import Fitted, Scored
from odga.kernels.matrix import Array
from odga.stored import stored

__all__ = ["Scored", "Verdicts", "learn"]


@stored("verdicts")
@dataclass(frozen=True)
class Verdicts:
    def adjusted(self, rows: Scored, model: Fitted) -> Array:
        """The rows' scores, after the verdicts."""
        return rows.scores

    def remarks(self, rows: Scored, model: Fitted) -> list[str]:
        """For each row, how the verdicts moved it, or nothing."""
        return [""] * len(rows.scores)


def learn(earlier: Verdicts | None, chunks: Iterable[Scored], is_outlier: Any, model: Fitted) -> Verdicts | None:
    """The earlier verdicts, and one more for each row of the chunks."""
    raise NotImplementedError
