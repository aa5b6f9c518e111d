import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from odga import AutoODGA
from odga.encode.encoder import Encoder
from odga.encode.sampling import ENOUGH_CELLS, SAMPLE_ROWS, covering_rows, lots_of, lowest_lots
from odga.parsing import Spelling

N = 300_000


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "size": rng.normal(size=N),
            "late": pl.Series([" NA", None] * (N // 2)).scatter([N - 2, N - 1], ["9.5", "10.5"]),
            "seldom": np.where(np.arange(N) % 300, np.nan, 1.5),
            "odometer": pl.Series(rng.integers(1, 4, N).cumsum()).scatter(7, 10**9).cast(pl.String),
        }
    )


def test_covering_rows_hold_thin_columns_and_extremes(table):
    covering = table[covering_rows(table, lots_of(0, 0, N))]
    assert len(covering) < 3 * ENOUGH_CELLS
    assert {"9.5", "10.5"} <= set(covering["late"])
    assert covering["seldom"].is_not_nan().sum() >= ENOUGH_CELLS
    assert str(10**9) in covering["odometer"]


@pytest.mark.parametrize("choose", [covering_rows, lambda _, lots: lowest_lots(lots)])
def test_the_choice_does_not_depend_on_the_batches(table, choose):
    lots, size = lots_of(3, 0, N), 70_001
    batches = {start: table.slice(start, size) for start in range(0, N, size)}
    kept = np.concatenate([start + choose(batch, lots_of(3, start, len(batch))) for start, batch in batches.items()])
    assert_array_equal(kept[choose(table[kept], lots[kept])], choose(table, lots))


def test_roles_agree_with_the_whole_frame_and_the_sample_stays_uniform(table):
    encoder, _, sample = Encoder.fit(table, None, None, Spelling(), 4096, np.random.default_rng(0))
    assert set(encoder.schema.roles.values()) == {"number"}
    assert len(sample) == SAMPLE_ROWS
    assert np.isfinite(sample.numbers("seldom")).mean() == pytest.approx(1 / 300, rel=0.4)


@pytest.mark.parametrize("container", [np.asarray, pl.DataFrame])
@pytest.mark.parametrize(("usual", "wild"), [(10, 99_999), (5000, 12)])
def test_a_column_filled_only_at_the_end_has_the_scale_of_its_cells(container, usual, wild):
    values = np.random.default_rng(0).normal([0, usual], 1, (N, 2))
    values[:-60, 1], values[-30, 1] = np.nan, wild
    rows = container(values)
    assert AutoODGA().fit(rows).outlier_score(rows[-1000:]).argmax() == 1000 - 30


def test_dates_filled_only_at_the_end_are_plausible():
    days = pl.Series(np.arange(N) + 20_000 - N).cast(pl.Date).scatter(np.arange(N - 60), None)
    frame = pl.DataFrame({"size": np.random.default_rng(0).normal(size=N), "closed": days})
    scale = Encoder.fit(frame, None, None, Spelling(), 4096, np.random.default_rng(0))[0].space.cells
    assert 10_000 < scale.lowest[1] < 19_940 < 20_000 < scale.highest[1]
