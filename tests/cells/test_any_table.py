"""What holds for every table, however odd."""

from datetime import date, time

import numpy as np
import polars as pl
import pytest
from wrong_cells import Fitted

ODD = [
    "",
    " ",
    "n/a",
    "1e999",
    "-inf",
    "1e308",
    "-999",
    "0",
    "12,5",
    "(5)",
    "٣٤",
    "²",
    "ß",
    "İ",
    "\0",
    "a\nb",
    "[(*",
    "x" * 700,
]
ODD += [
    "9" * 400,
    "5 kg",
    "$",
    "1-2",
    "<3",
    "0001-01-01",
    "2024-13-45",
    "99999-01-01",
    "24:61",
    "@",
    "Ã",
    "1,2,3",
    ".",
    "5.",
]
KINDS = [
    lambda key: f"{key * 1.37 + 50:.2f}",
    lambda key: f"{key + 50} kg",
    lambda key: f"AB-{key:04}",
    lambda key: f"{key % 28 + 1:02}/{key % 12 + 1:02}/2024",
    lambda key: f"{key % 24}:{key % 60:02}",
    lambda key: ["Hamburg", "Bremen", "Dresden"][key % 3],
    lambda key: f"{key} ounces" if key % 2 else "3 oz.",
    lambda key: f"the house of number{chr(97 + key % 26)} {key}",
    lambda key: ["yes", "no"][key % 2],
]
TYPED = [lambda key: key * 1e300, lambda key: key, lambda key: date(2000 + key, 1, 1), lambda key: time(key % 24)]


def table(rng, kinds, n, share):
    keys, columns = rng.integers(0, rng.choice([4, 30, 150]), n).tolist(), {}
    for place, kind in enumerate(kinds):
        cells = [kind(key) if rng.random() > 0.02 else None for key in keys]
        if kind in KINDS:
            cells = [ODD[rng.integers(len(ODD))] if rng.random() < share else cell for cell in cells]
        columns[f"c{place}"] = pl.Series(cells, dtype=pl.String if kind in KINDS else None)
    return pl.DataFrame(columns)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(8))
def test_a_row_is_judged_alike_alone_and_among_others(seed):
    rng = np.random.default_rng(seed)
    kinds = [KINDS[0], *rng.choice(KINDS + TYPED, 4)]
    views = Fitted(table(rng, kinds, rng.choice([3, 40, 400]), rng.choice([0, 0.02, 0.15])))
    later = table(rng, kinds, 150, 0.3)
    together = views.scores(later)
    parts = [views.scores(part) for part in (later[:0], later[:1], later[1:9], later[9:])]
    assert np.concatenate(parts) == pytest.approx(together)
    assert {suspect.row for suspect in views.flagging(later)} == set(views.flagged(later))
    assert all(each.evidence.clause() and each.evidence.pattern() for each in views.view.blame(views.cells(later)))
