"""Draw the pictures of docs/method.md from fitted models.

python benchmarks/method_pictures.py
"""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from odga import AutoODGA

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
BLUE, RED = "#4a6f94", "#b8401a"


def draw_views(rng: np.random.Generator) -> Figure:
    x = rng.normal(0, 1, 1500)
    X = np.column_stack([x, x + rng.normal(0, 0.12, 1500)])
    planted = {"A": (-0.8, 0.8), "B": (5.3, 5.3)}
    grid = np.stack(np.meshgrid(*[np.linspace(-4.5, 6.5, 240)] * 2), axis=-1)
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    titles = {"neighbours": "Neighbour view", "interpolation": "Interpolation view", "both": "Both"}
    for axes, (views, title) in zip(figure.subplots(1, 3, sharey=True), titles.items(), strict=True):
        model = AutoODGA(views=views).fit(X)
        scores = model.outlier_score(grid.reshape(-1, 2)).reshape(grid.shape[:2])
        shades = axes.contourf(
            *grid.T.transpose(0, 2, 1), scores, [-2, 1, 2, 4, 8], cmap="Oranges", extend="max", alpha=0.4
        )
        axes.scatter(*X.T, s=2, color=BLUE)
        for name, place in planted.items():
            axes.scatter(*place, color="black", s=22)
            label = f"{name}: {model.outlier_score([place])[0]:.1f}"
            axes.annotate(label, place, (-7, 3), textcoords="offset points", ha="right", weight="bold")
        axes.set(title=title, xticks=[], yticks=[])
    figure.colorbar(shades, ax=figure.axes, label="score")
    return figure


def draw_thresholds(rng: np.random.Generator) -> Figure:
    planted = rng.normal(size=(2000, 5))
    planted[:20] *= rng.uniform(10, 20, (20, 1)) / np.linalg.norm(planted[:20], axis=1, keepdims=True)
    cases: dict[str, Any] = {
        "Normal columns": rng.normal(size=(2000, 5)),
        "The same with 20 outliers": planted,
        "Log-normal columns": rng.lognormal(0, 1.3, (2000, 5)),
    }
    figure = Figure(figsize=(11, 3), layout="constrained")
    for axes, (title, X) in zip(figure.subplots(1, 3, sharey=True), cases.items(), strict=True):
        model = AutoODGA().fit(X)
        scores = model.outlier_score(X)
        flagged = scores > model.threshold_
        axes.hist(
            [scores[~flagged], scores[flagged]], np.arange(-2, 22, 0.4), color=[BLUE, RED], stacked=True, log=True
        )
        axes.axvline(model.threshold_, color=RED, linestyle="--")
        axes.set(title=f"{title}: {flagged.sum()} flagged", xlabel="score")
    figure.axes[0].set_ylabel("rows")
    return figure


if __name__ == "__main__":
    draw_views(np.random.default_rng(0)).savefig(IMAGES / "views.png", dpi=100)
    draw_thresholds(np.random.default_rng(0)).savefig(IMAGES / "thresholds.png", dpi=100)
