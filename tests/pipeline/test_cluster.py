"""A real scheduler and two worker processes, on loopback."""

import logging
import os
import socket
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pytest
from command import refusal, run, scored
from distributed import Client, LocalCluster
from event_logs import ratings

import odga
from odga.pipeline import cluster, job

pytestmark = pytest.mark.usefixtures("large_input")


def local_cluster(n_workers, **options):
    # The scheduler serves HTTP even without a dashboard, and on every interface unless it is told otherwise.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=scheduler,
        **options,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as running, Client(running, set_as_default=False) as client:
        yield client


def test_a_cluster_writes_what_one_process_does(client, large_input):
    large_input[:500].write_parquet("more.parquet")
    arguments = ("detect", "orders.csv", "more.parquet", "--contamination", "1%", "--seed", 5, "--rules", "r.toml")
    Path("r.toml").write_text("columns.weight.max = 30\nrules = [{unique = ['day', 'total']}, {check = 'total > 9'}]")
    outputs = "-o {0}.csv --save {0}.odga --cells {0}.tsv --repaired {0}.jsonl --json {0}.json"
    alone = run(*arguments, *outputs.format("alone").split())
    shared = run(*arguments, *outputs.format("shared").split(), "--scheduler", client.scheduler.address)
    assert shared.stdout == alone.stdout
    assert "500 rows repeat an earlier row" in shared.stdout
    for extension in ("csv", "odga", "tsv", "jsonl", "json"):
        assert Path(f"shared.{extension}").read_bytes() == Path(f"alone.{extension}").read_bytes()
    again = ("score", "alone.odga", "orders.csv")
    assert scored(*again, "--scheduler", client.scheduler.address).equals(scored(*again))
    assert not list(Path().glob(".odga*"))


def test_a_cluster_profiles_what_one_process_does(client):
    ratings(300).write_csv("ratings.csv")
    arguments = ("detect", "ratings.csv", "--per", "user")
    assert scored(*arguments, "--scheduler", client.scheduler.address).equals(scored(*arguments))


def test_the_library_scores_on_a_cluster(client, large_input):
    frame = large_input.to_pandas()
    model = odga.AutoODGA().fit(frame)
    lazy = model.outlier_score(dd.from_pandas(frame, npartitions=4))
    np.testing.assert_allclose(client.compute(lazy).result(), model.outlier_score(frame), atol=1e-4)


def test_a_workers_fault_comes_back_as_one_line(client):
    with Path("orders.csv").open("ab") as file:
        file.write(b"\xff\xfe,1\n")
    arguments = ("detect", "orders.csv", "--encoding", "utf-8", "--scheduler", client.scheduler.address)
    assert "orders.csv" in refusal(*arguments)


def test_a_worker_that_dies_loses_and_repeats_no_row(client, monkeypatch):
    token = Path("one death").absolute()
    token.touch()

    def write_and_die_once(folder, rows):
        part = cluster._write_part(folder, rows)  # On a worker, this is the real one.
        if (rows["order id"] == "SECRET-0-002000").any() and token.exists():
            token.unlink()
            part.write_bytes(b"half written")
            os._exit(1)
        return part

    monkeypatch.setattr(cluster, "_write_part", write_and_die_once)
    run("detect", "orders.csv", "-o", "shared.csv", "--scheduler", client.scheduler.address)
    run("detect", "orders.csv", "-o", "alone.csv")
    assert not token.exists()
    assert Path("shared.csv").read_bytes() == Path("alone.csv").read_bytes()
    assert not list(Path().glob(".odga*"))


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and never listening.
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert f'Cannot reach a Dask scheduler at "{address}"' in refusal(
            "detect", "orders.csv", "--scheduler", address
        )


def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with local_cluster(0) as idle:
        assert "has no workers" in refusal("detect", "orders.csv", "--scheduler", idle.scheduler_address)


def test_workers_with_another_version(client, monkeypatch):
    monkeypatch.setattr(cluster, "version", lambda name: "99")
    assert "has odga 99. Install" in refusal("detect", "orders.csv", "--scheduler", client.scheduler.address)


def test_workers_that_all_die(monkeypatch):
    fit = job.fit_to

    def die_and_fit(*arguments):
        running.scale(0)
        running.sync(running._correct_state)
        monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
        return fit(*arguments)

    monkeypatch.setattr(job, "fit_to", die_and_fit)
    with local_cluster(1, processes=False, protocol="tcp") as running:
        assert "are gone" in refusal("detect", "orders.csv", "--scheduler", running.scheduler_address)


def test_a_missing_extra(client, monkeypatch):
    monkeypatch.setattr(job, "find_spec", lambda name: None)
    assert ".[distributed]" in refusal("detect", "orders.csv", "--scheduler", client.scheduler.address)


def test_a_scheduler_that_dies(monkeypatch, caplog):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    running, fit = local_cluster(1, processes=False, protocol="tcp"), job.fit_to

    def die_and_fit(*arguments):
        running.close()
        logging.getLogger("tornado.application").error("As when the client gives up reconnecting.")
        return fit(*arguments)

    monkeypatch.setattr(job, "fit_to", die_and_fit)
    assert "Lost the Dask scheduler" in refusal("detect", "orders.csv", "--scheduler", running.scheduler_address)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
