"""The results of `odga compare`: as a table, as a page, and as the words and marks that the terminal shares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.kernels.matrix import Array
from odga.wording import joined
from odga.write.charts import Frame
from odga.write.html import render

_FRAME = Frame(width=760, height=380, left=72, right=720, top=34, bottom=324)


class Metric(NamedTuple):
    title: str
    best: Callable[[Iterable[float]], float] = max
    decimals: int = 3


RANKING_MEASURES = {
    "roc_auc": Metric("ROC-AUC"),
    "average_precision": Metric("Average precision"),
    "flagged_at_full_recall": Metric("Flagged at full recall", min, 0),
    "seconds": Metric("Seconds", min, 2),
}
FLAG_MEASURES = {
    "accuracy": Metric("Accuracy"),
    "tpr": Metric("TPR"),
    "fpr": Metric("FPR", min),
    "euc": Metric("Euc", min),
}
CONFUSION_MEASURES = {
    "true_positives": Metric("Outliers flagged", max, 1),
    "false_negatives": Metric("Outliers missed", min, 1),
    "false_positives": Metric("Others flagged", min, 1),
    "true_negatives": Metric("Others passed", max, 1),
}
_MEASURES = RANKING_MEASURES | FLAG_MEASURES | CONFUSION_MEASURES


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

    @property
    def winners(self) -> list[str]:
        """The methods whose ROC-AUC, as it is shown, is the highest."""
        return self.best_at("roc_auc")

    @property
    def winner(self) -> str:
        """Who won, in one sentence."""
        winners = self.winners
        if len(winners) > 3:
            return f"{len(winners)} methods rank the outliers equally well."
        return f"{joined(winners)} {'rank' if len(winners) > 1 else 'ranks'} the outliers best."

    @property
    def margin(self) -> str:
        """By how much, and whether that is more than luck with the seeds."""
        first, *_ = winners = self.winners
        best = self.values(first, "roc_auc")
        said = f"{'Their' if len(winners) > 1 else 'Its'} ROC-AUC is {best.mean():.3f}"
        if runner_up := next((method for method in self.methods if method not in winners), None):
            second = self.values(runner_up, "roc_auc")
            said += f", against {second.mean():.3f} for {runner_up}"
            if second.max() >= best.min():
                said += ", which did as well with some seed"
        precise = self.best_at("average_precision")
        return f"{said}." if set(precise) & set(winners) else f"{said}. By average precision, {precise[0]} is best."

    def best_at(self, key: str) -> list[str]:
        measure = _MEASURES[key]
        means = {method: round(float(self.values(method, key).mean()), measure.decimals) for method in self.methods}
        return [method for method, mean in means.items() if mean == measure.best(means.values())]

    def values(self, method: str, measure: str) -> Array:
        return self.trials.filter(pl.col("method") == method)[measure].to_numpy()

    def tables(self) -> dict[str, list[list[str]]]:
        """By their captions. The first row of each is its header."""
        return {
            "How well each method ranks the rows": self._table(RANKING_MEASURES),
            f"With each method's top {self.n_flagged:,} flagged": self._table(FLAG_MEASURES),
            "The same as a confusion matrix": self._table(CONFUSION_MEASURES),
        }

    def _table(self, measures: dict[str, Metric]) -> list[list[str]]:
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

    ticks = [10**power for power in range(len(str(comparison.n_rows)))]
    return render(
        "comparison.html",
        comparison=comparison,
        frame=_FRAME,
        curves={method: line(comparison.recalls[method]) for method in comparison.methods},
        styles_of={method: f"curve-{place}" for place, method in enumerate(comparison.recalls, 1)},
        best={measure.title: comparison.best_at(key) for key, measure in _MEASURES.items()},
        ideal=line(np.minimum(comparison.flagged / comparison.n_outliers, 1)),
        flagged_ticks={f"{tick:,}": x(tick) for tick in ticks},
        recall_ticks={f"{tick:.0%}": y(tick) for tick in np.linspace(0, 1, 5).tolist()},
    )


def _with_spread(values: Array, decimals: int) -> str:
    mean = f"{values.mean():,.{decimals}f}"
    return f"{mean} ± {values.std(ddof=1):,.{decimals}f}" if len(values) > 1 else mean
