"""Strange entities, from Python."""

import pickle

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from event_logs import CLEAN, STRANGE, jobs, payments, ratings, with_strange
from polars.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline

from odga import AutoODGA, EventProfiles, InputError
from odga.events import log


def fitted(events, **parameters):
    profiler = EventProfiles(events.columns[0], **parameters)
    profiles = profiler.fit_transform(events)
    return profiler, profiles, AutoODGA().fit(profiles)


@pytest.mark.parametrize("kind", CLEAN)
def test_neither_many_events_nor_one_are_strange(kind):
    profiler, profiles, model = fitted(CLEAN[kind](3000))
    sizes, scores = profiles["events"].to_numpy(), model.outlier_score(profiles)
    assert np.mean(scores > model.threshold_) <= 0.005
    assert np.mean(model.predict(profiler.transform(CLEAN[kind](1000, seed=1))) == -1) <= 0.005
    top = sizes[np.argsort(-scores)[:60]]
    assert np.mean(top > np.quantile(sizes, 0.95)) <= 0.2
    assert np.mean(top == 1) <= np.mean(sizes == 1) + 0.1


@pytest.mark.parametrize("kind", STRANGE)
def test_a_strange_entity_comes_first_and_is_described(kind):
    _, profiles, model = fitted(with_strange(kind))
    assert model.outlier_score(profiles).argmax() == len(profiles) - 1
    assert STRANGE[kind][2] in model.reasons(profiles[-1:])[0]
    assert model.predict(profiles[-1:]) == -1 or kind == "writes before it checks"


def test_a_profile_depends_on_its_own_events_alone(monkeypatch):
    events = ratings(400)
    profiler, profiles, _ = fitted(events)
    assert_frame_equal(profiler.transform(events.filter(pl.col("user") < 5)), profiles[:5])
    monkeypatch.setattr(log, "BUCKET_EVENTS", 1000)
    assert_frame_equal(profiler.transform(events), profiles)


def test_events_are_put_in_the_order_of_their_time():
    events = with_strange("writes before it checks").with_columns(at=pl.int_range(pl.len()).cast(pl.Datetime("ms")))
    shuffled = events.sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(fitted(shuffled)[1].sort("job"), fitted(events)[1].sort("job"), abs_tol=1e-3)


def test_a_pipeline_takes_every_kind_of_table():
    events = with_strange("gives 1 to all")
    pipeline = make_pipeline(EventProfiles(per="user"), AutoODGA())
    expected = pickle.loads(pickle.dumps(clone(pipeline).fit(events))).score_samples(events)
    for table in events.to_pandas(), events.to_arrow(), dd.from_pandas(events.to_pandas(), npartitions=3):
        np.testing.assert_allclose(clone(pipeline).fit(table).score_samples(table), expected, atol=1e-4)
    assert pipeline.fit_predict(events)[-1] == -1


def test_the_columns_parts_are_guessed():
    rng, events = np.random.default_rng(0), payments(300)
    n = len(events)
    events = events.with_columns(
        invoice=pl.Series([f"N{number}" for number in rng.permutation(n)]),
        item=rng.integers(1, 60, n),
        message=pl.Series(
            [f"paid {number} to the {bank}" for number, bank in enumerate(rng.choice(["bank", "fund"], n))]
        ),
    )
    profiler, *_ = fitted(events)
    parts = {"vendor": "entity", "date": "time", "amount": "number", "invoice": "identifier", "item": "item"}
    assert profiler.roles_ == parts | {"message": "category"}
    assert profiler.profiler_.values[1].to_list() == ["paid # to the bank", "paid # to the fund"]
    assert fitted(events, roles={"message": "group"})[0].roles_["message"] == "item"


@pytest.mark.parametrize(
    "events",
    [
        {"k": [1, 1], "x": [2.5, 3.5]},
        {"k": ["a", "a", "a"], "x": ["p", "q", "p"], "y": [1.5, 2.0, 9.0]},
        {"k": [1, 2, 3, None], "x": [np.nan, np.inf, 1e300, 2.5], "y": [1.5, 0.5, None, 3.5]},
        {"k": [1, 1, 2, 2], "x": ["p", None, "p", ""], "events": [1.5, 2.5, 1.0, 7.0]},
        {"events": [1, 1, 2, 3], "at": ["2024-01-01", None, "2024-01-03", "2024-01-03"]},
    ],
)
def test_tiny_and_broken_logs_get_finite_scores(events):
    _, profiles, model = fitted(pl.DataFrame(events))
    assert np.isfinite(model.outlier_score(profiles)).all()


def test_bad_input_is_named():
    with pytest.raises(InputError, match=r'no column "jobb".*Did you mean "job"'):
        EventProfiles("jobb").fit(jobs(20))
    with pytest.raises(InputError, match="nothing to describe each job by"):
        EventProfiles("job").fit(jobs(20).select("job"))
    with pytest.raises(InputError, match="must be a table"):
        EventProfiles("job").fit(np.ones((5, 2)))
    with pytest.raises(InputError, match='no column "step", which the model needs'):
        EventProfiles("job").fit(jobs(20)).transform(jobs(20).select("job"))


def test_public_logs(public_data):
    found = {}
    for folder in (public_data / "events").iterdir():
        _, profiles, model = fitted(pl.read_csv(folder / "events.csv.gz", infer_schema_length=None))
        y = profiles.join(pl.read_csv(folder / "labels.csv"), "entity", maintain_order="left")["is_outlier"]
        scores = model.outlier_score(profiles)
        found[folder.name] = roc_auc_score(y, scores), average_precision_score(y, scores), f1_score(y, scores > 4)
    assert (np.mean(list(found.values()), axis=0)[:2] >= (0.88, 0.54)).all(), found
    assert found["hdfs"][2] >= 0.8


def test_to_lack_one_of_many_usual_items_by_chance_is_not_strange():
    rng = np.random.default_rng(0)
    events = pl.DataFrame({"customer": np.arange(18_000) % 300, "item": rng.choice(list("abcdefghijkl"), 18_000)})
    assert (events.group_by("customer").agg(pl.n_unique("item"))["item"] == 11).sum() > 10
    _, profiles, model = fitted(events.filter((pl.col("customer") > 0) | (pl.col("item") > "e")))
    flagged = profiles.filter(model.predict(profiles) == -1)["customer"].to_list()
    assert 0 in flagged
    assert len(flagged) <= 3
