"""How well odga finds and repairs wrong cells. Each table is judged on its own, and without labels.

    python benchmarks/cells.py DATA_FOLDER [--held-out FOLDER] [--every N] [--only fixes real pairs]

--held-out is the folder of that option of train_judge.py. Each table then gets the judge that never saw its source.
"""

import argparse
import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from planting import planted
from sklearn.metrics import average_precision_score
from tables import print_table
from train_judge import differences, fold_of, is_mended, source_of, text_table

from odga import AutoODGA
from odga.cells.judge import judge_from, trained_judge


def checked(table: pl.DataFrame, path: Path, held_out: Path | None = None) -> tuple[AutoODGA, np.ndarray, pl.DataFrame]:
    judge = judge_from(np.load(held_out / f"{fold_of(source_of(path))}.npz")) if held_out else trained_judge()
    with patch("odga.cells.table_views.trained_judge", lambda: judge):
        model = AutoODGA().fit(table)
    return model, model.outlier_score(table), model.suspect_cells(table)


def is_flooded(model: AutoODGA, scores: np.ndarray) -> bool:
    return bool(np.sum(scores > model.threshold_) > max(10, 0.03 * len(scores)))


def on_fixes(folder: Path, every: int = 1, most_rows: float = np.inf) -> dict:
    """Real errors, which the tables' keepers mended later. The judge is never trained on them."""
    found = []
    for fix in json.loads((folder / "fixes.json").read_text())[::every]:
        if len(table := text_table(path := folder / f"{fix['name']}.csv.gz")) > most_rows:
            continue
        model, scores, cells = checked(table, path)
        wrong = [(row, column) for row, column, *_ in fix["cells"]]
        reasons, listed = model.reasons(table[[row for row, _ in wrong]]), set(cells["row", "column"].rows())
        is_named = (column in why or (row, column) in listed for (row, column), why in zip(wrong, reasons, strict=True))
        is_found = any(
            named and scores[row] > model.threshold_ for (row, _), named in zip(wrong, is_named, strict=True)
        )
        best = max(scores[row] for row, _ in wrong)
        changed = set(cells.filter(pl.col("kind") != "format", apply="yes")["row", "column"].rows()) - set(wrong)
        found.append((1, is_found, np.sum(scores > best) < 20, is_flooded(model, scores), len(changed)))
    return dict(
        zip(
            ("Errors", "Found", "In the first 20 rows", "Flooded", "Other cells changed"), np.sum(found, 0), strict=True
        )
    )


def on_untouched(paths: list[Path], held_out: Path | None = None) -> dict:
    found = []
    for path in paths:
        model, scores, cells = checked(table := text_table(path), path, held_out)
        found.append((table.height * table.width, len(cells), is_flooded(model, scores), cells["apply"].count()))
    n_cells, listed, flooded, changed = np.sum(found, 0)
    return {"Tables": len(paths), "Listed per 10,000": 1e4 * listed / n_cells, "Flooded": flooded, "Changed": changed}


def on_wrong_cells(cases: list[tuple[Path, pl.DataFrame, dict]], held_out: Path | None = None) -> dict:
    """F1 and the rows' average precision are means over the tables. The other figures count all cells together."""
    f1s, precisions, said = [], [], []
    for path, table, wrong in cases:
        _, scores, cells = checked(table, path, held_out)
        own = [
            (confidence, (row, column) in wrong, apply == "yes", is_mended(new, wrong.get((row, column))))
            for row, column, _, new, _, confidence, apply in cells.rows()
        ]
        f1s.append(2 * sum(is_wrong for _, is_wrong, *_ in own) / (len(own) + len(wrong)))
        precisions.append(average_precision_score(np.isin(range(len(table)), [row for row, _ in wrong]), scores))
        said += own
    stated, is_wrong, is_applied, is_right = np.array(said, float).reshape(-1, 4).T
    bands = np.digitize(stated, [0.7, 0.9])
    return {
        "F1": np.mean(f1s),
        "Precision": is_wrong.mean(),
        "Row AP": np.mean(precisions),
        "Confidence off by": max(abs((stated - is_wrong)[bands == band].mean()) for band in set(bands)),
        "Repairs": int(is_applied.sum()),
        "Right": int((is_applied * is_right).sum()),
    }


def with_slips(paths: list[Path]) -> list[tuple[Path, pl.DataFrame, dict]]:
    """Other draws than those of the training."""
    cases = (
        (path, *planted(text_table(path), "scattered", np.random.default_rng([1, n]))) for n, path in enumerate(paths)
    )
    return [case for case in cases if case[2]]


def as_published(pairs: list[Path]) -> list[tuple[Path, pl.DataFrame, dict]]:
    return [(pair, *differences(pair)) for pair in pairs]


def show(rows: dict[str, dict]) -> None:
    texts = [
        [name, *(f"{x:.3f}" if isinstance(x, float) else f"{x:,}" for x in row.values())] for name, row in rows.items()
    ]
    print_table(["", *next(iter(rows.values()))], texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=["fixes", "real", "pairs"])
    args = parser.parse_args()
    if "fixes" in args.only:
        show({"Real errors": on_fixes(args.data / "fixes", args.every)})
    if "real" in args.only:
        real = sorted(args.data.glob("real/*.csv.gz"))[:: args.every]
        show({"Untouched": on_untouched(real, args.held_out)})
        show({"With slips": on_wrong_cells(with_slips(real), args.held_out)})
    if "pairs" in args.only:
        classic, government = (sorted(args.data.glob(f"pairs/{suite}/*")) for suite in ("classic", "government"))
        rows = {pair.name: on_wrong_cells(as_published([pair])) for pair in classic}
        show(rows | {"government": on_wrong_cells(as_published(government[:: args.every]), args.held_out)})


if __name__ == "__main__":
    main()
