"""The paper's experiments: prints the tables of docs/paper.md as Markdown, and draws its five figures.

python benchmarks/paper.py DATA/paper
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from tables import print_table

from odga import ODC, ODGA, ORC, AutoODGA, FindCBLOF, KMeansDistance, metrics
from odga.compare import measures
from odga.read import ReadOptions, read_table

OUTLIER_SHARE = 0.05
METHODS = {
    "ODGA": ODGA,
    "ODC": ODC,
    "FindCBLOF": FindCBLOF,
    "ORC": ORC,
    "k-means": KMeansDistance,
    "AutoODGA": AutoODGA,
}
VARIANTS = {
    "ODGA, no breeding": partial(ODGA, n_generations=0),
    "ODGA, from rows": partial(ODGA, init="rows"),
    "ODGA, one run": partial(ODGA, n_runs=1),
    "k-means, one run": partial(KMeansDistance, n_runs=1),
    "FindCBLOF, Squeezer": partial(FindCBLOF, clusterer="squeezer"),
    "FindCBLOF, Squeezer, weighted": partial(FindCBLOF, clusterer="squeezer", weighted=True),
}
COLOURS = dict(zip(METHODS, ["#0072b2", "#56b4e9", "#cc79a7", "#e69f00", "#009e73", "#b8401a"], strict=True))
DASHES = dict(zip(METHODS, ["-", "--", "-.", ":", (0, (5, 3)), "-"], strict=True))

# What the paper reports for Lymphography.
PAPER_FLAGGED = {"ODGA": 13, "ODC": 28, "FindCBLOF": 30, "ORC": 40, "k-means": 110}
PAPER_ACCURACY = {"ODGA": 0.8311, "ODC": 0.6622, "FindCBLOF": 0.6351, "ORC": 0.5}
LYMPH = "Lymphography"


@dataclass(frozen=True)
class DataSet:
    rows: pl.DataFrame
    roles: dict[str, str]
    is_outlier: Any

    def sampled(self, seed: int) -> tuple[pl.DataFrame, Any]:
        """All ordinary rows, and outliers up to 5% of the whole."""
        others = np.flatnonzero(~self.is_outlier)
        count = round(len(others) * OUTLIER_SHARE / (1 - OUTLIER_SHARE))
        outliers = np.random.default_rng(seed).permutation(np.flatnonzero(self.is_outlier))[:count]
        chosen = np.sort(np.append(others, outliers))
        return self.rows[chosen], self.is_outlier[chosen]


@dataclass(frozen=True)
class Outcome:
    """Of one method on one data set, with a row for each seed."""

    measures: pl.DataFrame
    recalls: Any  # with 0, 1, 2, ... rows flagged

    def median(self, measure: str) -> float:
        return float(np.median(self.measures[measure]))

    def mean(self, measure: str) -> float:
        return float(self.measures[measure].to_numpy().mean())

    def quantiles(self, *shares: float) -> Any:
        return np.quantile(self.measures["flagged_at_full_recall"], shares)


Results = dict[str, dict[str, Outcome]]


def data_sets(folder: Path) -> dict[str, DataSet]:
    def load(file: str, label: int | str, outliers: list[str], header: int | None = None, ids: int = 0) -> DataSet:
        table = read_table(folder / file, ReadOptions(header=header))
        labels = table.data[:, label]
        rows = table.data.drop(labels.name)[:, ids:]
        roles = {name: role for name, role in table.roles.items() if name in rows.columns}
        return DataSet(rows, roles, labels.is_in(outliers).to_numpy())

    return {
        LYMPH: load("lymph.arff", "class", ["normal", "fibrosis"]),
        "WBC": load("breast-cancer-wisconsin.data", -1, ["4"], header=0, ids=1),
        "Ionosphere": load("ionosphere.data", -1, ["b"], header=0),
        # The paper does not say which class it sampled down; the healthy are the smaller one.
        "Parkinsons": load("parkinsons.data", "status", ["0"], ids=1),
    }


def run(method: Callable[..., Any], data: DataSet, n_seeds: int) -> Outcome:
    found, recalls = [], []
    for seed in range(n_seeds):
        rows, truth = data.sampled(seed)
        scores = method(contamination="auto", roles=data.roles, random_state=seed).fit(rows).outlier_score(rows)
        found.append(measures(truth, scores, top=truth.sum()))
        found[-1]["accuracy_at_full_recall"] = metrics.accuracy(truth, scores >= scores[truth].min())
        recalls.append(np.interp(np.arange(len(truth) + 1), *metrics.recall_curve(truth, scores)))
    return Outcome(pl.DataFrame(found), np.array(recalls))


def print_tables(results: Results) -> None:
    def flagged(outcome: Outcome) -> str:
        return "{:g} ({:g} to {:g})".format(*outcome.quantiles(0.5, 0, 1))

    header = ["Method", "Flagged, paper", "Flagged, ours", "Accuracy, paper", "Accuracy at full recall"]
    rows = [
        [
            name,
            PAPER_FLAGGED.get(name, ""),
            flagged(outcome),
            f"{PAPER_ACCURACY[name]:.2%}" if name in PAPER_ACCURACY else "",
            f"{outcome.median('accuracy_at_full_recall'):.2%}",
            f"{outcome.mean('accuracy'):.2%}",
            f"{outcome.mean('euc'):.3f}",
        ]
        for name, outcome in results[LYMPH].items()
    ]
    print_table([*header, "Accuracy, top 6", "Euc, top 6"], rows)
    for cell in (flagged, lambda outcome: f"{outcome.mean('roc_auc'):.3f}"):
        rows = [[name, *(cell(outcomes[name]) for outcomes in results.values())] for name in results[LYMPH]]
        print_table(["Method", *results], rows)


def draw_bars(title: str, bars: dict[str, dict[str, float]], form: str) -> Figure:
    """A group of bars for each method; the paper's are grey."""
    figure = Figure((7, 3.4), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(bars)
    for place, (source, values) in enumerate(bars.items()):
        offset = (place - (len(bars) - 1) / 2) * width
        places = [list(METHODS).index(name) + offset for name in values]
        colour = "#b5b5b5" if source == "Paper" else COLOURS["ODGA"]
        axes.bar_label(axes.bar(places, list(values.values()), width, color=colour, label=source), fmt=form, size=9)
    axes.set_xticks(range(len(METHODS)), list(METHODS))
    axes.set_title(title)
    axes.margins(y=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(bars), frameon=False)
    return figure


def draw_curves(results: Results, names: list[str]) -> Figure:
    figure = Figure((max(7, 3.6 * len(names)), 3.8), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), sharey=True, squeeze=False)[0], names, strict=True):
        for method, colour in COLOURS.items():
            recalls = results[name][method].recalls.mean(axis=0)
            axes.plot(np.arange(1, len(recalls)), recalls[1:], color=colour, linestyle=DASHES[method], label=method)
        for method, flagged in {LYMPH: PAPER_FLAGGED, "WBC": {"ODGA": 46}}.get(name, {}).items():
            axes.plot(flagged, 1, "o", color=COLOURS[method], markeredgecolor="black")
        axes.set(title=name, xlabel="Rows flagged", xscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
    first = figure.axes[0]
    first.set_ylabel("Mean recall")
    first.plot([], [], "o", color="white", markeredgecolor="black", label="Paper: full recall")
    figure.legend(*first.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def draw_figures(results: Results) -> dict[str, Figure]:
    def ours(statistic: Callable[[Outcome, str], float], measure: str) -> dict[str, float]:
        return {name: statistic(results[LYMPH][name], measure) for name in METHODS}

    accuracy = {"Paper": PAPER_ACCURACY, "Ours, at full recall": ours(Outcome.median, "accuracy_at_full_recall")}
    flagged = {"Paper": PAPER_FLAGGED, "Ours, median": ours(Outcome.median, "flagged_at_full_recall")}
    return {
        "accuracy": draw_bars("Accuracy on Lymphography", accuracy, "{:.1%}"),
        "euc": draw_bars(
            "Euc on Lymphography", {"Ours, mean with 6 rows flagged": ours(Outcome.mean, "euc")}, "{:.3f}"
        ),
        "recall": draw_curves(results, [LYMPH]),
        "flagged": draw_bars("Rows flagged until all 6 outliers are found", flagged, "{:g}"),
        "other-sets": draw_curves(results, [name for name in results if name != LYMPH]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds the four UCI sets")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--images", type=Path, default=Path(__file__).resolve().parents[1] / "docs" / "images")
    arguments = parser.parse_args()
    results = {
        name: {title: run(method, data, arguments.seeds) for title, method in (METHODS | VARIANTS).items()}
        for name, data in data_sets(arguments.folder).items()
    }
    print_tables(results)
    arguments.images.mkdir(parents=True, exist_ok=True)
    for number, (name, figure) in enumerate(draw_figures(results).items(), 1):
        figure.savefig(arguments.images / f"paper-{number}-{name}.png", dpi=110)


if __name__ == "__main__":
    main()
