"""Draw the pictures of docs/method.md from fitted models.

python benchmarks/method_pictures.py
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from odga import AutoODGA

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
BLUE, RED = "#4a6f94", "#b8401a"


def curved(rng: np.random.Generator) -> Any:
    x = rng.normal(0, 1, 2000)
    return np.column_stack([x, x + 0.15 * x**2 + rng.normal(0, 0.15, 2000)])


def draw_field(X: Any, planted: dict[str, tuple[float, float]], panels: dict[str, Callable[[Any], Any]]) -> Figure:
    """Each panel shades the plane by one measure of the rows."""
    axis = np.linspace(-5, 11.5, 240)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    figure = Figure(figsize=(1 + 3.4 * len(panels), 3.5), layout="constrained")
    for axes, (title, measure) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        levels = [-3, 1, 2, 3, 4, 6]
        shades = axes.contourf(
            axis, axis, measure(grid).reshape(240, 240), levels, cmap="Oranges", extend="both", alpha=0.5
        )
        axes.scatter(*X.T, s=2, color=BLUE)
        for name, place in planted.items():
            axes.scatter(*place, color="black", s=22)
            label = f"{name}: {measure(np.array([place]))[0]:.1f}"
            axes.annotate(label, place, (-7, 3), textcoords="offset points", ha="right", weight="bold")
        axes.set(title=title, xticks=[], yticks=[], xlim=axis[[0, -1]], ylim=axis[[0, -1]])
    figure.colorbar(shades, ax=figure.axes, label="surprise")
    return figure


def draw_views(rng: np.random.Generator) -> dict[str, Figure]:
    X, planted = curved(rng), {"A": (-0.8, 1.0), "B": (5.6, 10.3)}
    model = AutoODGA().fit(X)
    scorer, space = model.fitted_.scorer, model.fitted_.encoder.space

    def measure(place: int) -> Callable[[Any], Any]:
        return lambda rows: scorer.measures(space.transform(rows))[place]

    return {
        "neighbours": draw_field(X, planted, {"Neighbours": measure(0)}),
        "interpolation": draw_field(X, planted, {"Within clusters": measure(2), "The blend of all": measure(3)}),
        "combined": draw_field(X, planted, {"The score": model.outlier_score}),
    }


def draw_rarity(rng: np.random.Generator) -> Figure:
    columns = {
        "Even": rng.normal(50, 8, 3000),
        "Skewed": rng.lognormal(3, 0.5, 3000),
        "Mostly zero": rng.gamma(1, 6, 3000) * (rng.random(3000) < 0.08),
    }
    figure = Figure(figsize=(11, 3), layout="constrained")
    for axes, (title, cells) in zip(figure.subplots(1, 3, sharey=True), columns.items(), strict=True):
        model, values = AutoODGA().fit(cells[:, None]).fitted_, np.linspace(0, 4 * cells.max(), 400)
        axes.plot(values, model.scorer.views[1].surprise(model.encoder.space.transform(values[:, None])), color=RED)
        axes.plot(cells, np.full(len(cells), 0.3), "|", color=BLUE)
        axes.axhline(4, color="grey", linestyle="--")
        axes.set(title=title, xlabel="value (blue: the fitted cells)", ylim=(0, 9))
    figure.axes[0].set_ylabel("surprise")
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
            [scores[~flagged], scores[flagged]], np.arange(-2, 14, 0.25), color=[BLUE, RED], stacked=True, log=True
        )
        axes.axvline(model.threshold_, color=RED, linestyle="--")
        axes.set(title=f"{title}: {flagged.sum()} flagged", xlabel="score")
    figure.axes[0].set_ylabel("rows")
    return figure


if __name__ == "__main__":
    for name, picture in draw_views(np.random.default_rng(0)).items():
        picture.savefig(IMAGES / f"view-{name}.png", dpi=100)
    draw_rarity(np.random.default_rng(0)).savefig(IMAGES / "view-rarity.png", dpi=100)
    draw_thresholds(np.random.default_rng(0)).savefig(IMAGES / "thresholds.png", dpi=100)
