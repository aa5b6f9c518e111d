"""The results of `odga compare`: as a table, as a page, and as the words and marks that the terminal shares."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.kernels.matrix import Array
from odga.write.charts import Frame
from odga.write.html import render

_FRAME = Frame(width=760, height=380, left=52, right=730, top=26, bottom=330)


class Measure(NamedTuple):
    title: str
    decimals: int


RANKING_MEASURES = {
    "roc_auc": Measure("ROC-AUC", 3),
    "average_precision": Measure("Average precision", 3),
    "flagged_at_full_recall": Measure("Flagged at full recall", 0),
    "seconds": Measure("Seconds", 2),
}
FLAG_MEASURES = {
    "accuracy": Measure("Accuracy", 3),
    "tpr": Measure("TPR", 3),
    "fpr": Measure("FPR", 3),
    "euc": Measure("Euc", 3),
}
CONFUSION_MEASURES = {
    "true_positives": Measure("Outliers flagged", 1),
    "false_negatives": Measure("Outliers missed", 1),
    "false_positives": Measure("Others flagged", 1),
    "true_negatives": Measure("Others passed", 1),
}


@dataclass(frozen=True)
class Comparison:
    name: str
    n_rows: int
    n_outliers: int
    n_flagged: int
    trials: pl.DataFrame  # one row per method and seed, with every measure
    flagged: Array  # numbers of rows flagged, rising from 1 to all
    recalls: dict[str, Array]  # each method's mean recall at those numbers
    notes: tuple[str, ...]

    @property
    def methods(self) -> list[str]:
        """The best mean ROC-AUC first."""
        return sorted(self.recalls, key=lambda method: -self.values(method, "roc_auc").mean())

    @property
    def headline(self) -> str:
        seeds = self.trials["seed"].n_unique()
        spread = f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."
        return f"Known outliers: {self.n_outliers:,} of {self.n_rows:,} rows. {spread}"

    def values(self, method: str, measure: str) -> Array:
        return self.trials.filter(pl.col("method") == method)[measure].to_numpy()

    def tables(self) -> dict[str, list[list[str]]]:
        """By their captions. The first row of each is its header."""
        return {
            "How well each method ranks the rows": self._table(RANKING_MEASURES),
            f"With each method's top {self.n_flagged:,} flagged": self._table(FLAG_MEASURES),
            "The same as a confusion matrix": self._table(CONFUSION_MEASURES),
        }

    def _table(self, measures: dict[str, Measure]) -> list[list[str]]:
        rows = [
            [method, *(_with_spread(self.values(method, key), measure.decimals) for key, measure in measures.items())]
            for method in self.methods
        ]
        return [["Method", *(measure.title for measure in measures.values())], *rows]


def comparison_page(comparison: Comparison) -> str:
    """One HTML file, with the recall curves over a logarithmic number of rows."""

    def x(flagged: float) -> float:
        return round(_FRAME.left + (_FRAME.right - _FRAME.left) * float(np.log(flagged) / np.log(comparison.n_rows)), 1)

    def y(recall: float) -> float:
        return round(_FRAME.bottom - (_FRAME.bottom - _FRAME.top) * float(recall), 1)

    def line(recalls: Array) -> str:
        return " ".join(
            f"{x(flagged)},{y(recall)}" for flagged, recall in zip(comparison.flagged, recalls, strict=True)
        )

    steps = (1, 2, 5) if comparison.n_rows <= 2000 else (1,)
    ticks = [step * 10**power for power in range(10) for step in steps if step * 10**power <= comparison.n_rows]
    return render(
        "comparison.html",
        comparison=comparison,
        frame=_FRAME,
        curves={method: line(recalls) for method, recalls in comparison.recalls.items()},
        ideal=line(np.minimum(comparison.flagged / comparison.n_outliers, 1)),
        flagged_ticks={f"{tick:,}": x(tick) for tick in ticks},
        recall_ticks={f"{tick:.0%}": y(tick) for tick in (0, 0.25, 0.5, 0.75, 1)},
    )


def _with_spread(values: Array, decimals: int) -> str:
    mean = f"{values.mean():,.{decimals}f}"
    return f"{mean} ± {values.std(ddof=1):,.{decimals}f}" if len(values) > 1 else mean
