"""Batches on a Dask cluster, whose workers read and write their own parts of the files."""

import asyncio
import logging
import secrets
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import distributions, version
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl
from distributed import Client, KilledWorker, Security
from distributed.comm import CommClosedError, connect

from odga.allocators import keeping_freed_memory
from odga.atomic import draft_folder, is_stream
from odga.errors import InputError
from odga.pipeline.batches import Batch, Batches, PerRow, Result, Shipping, changed, in_order
from odga.read import Part, ReadOptions, split

CONNECT_SECONDS = 4
WORKER_SECONDS = 30
_POLL_SECONDS = 1
# A lambda travels as its code, so it runs where odga is absent.
_VERSION_OF_ODGA = lambda: next((found.version for found in distributions(name="odga")), None)  # noqa: E731
_TASKS_PER_THREAD = 3  # in flight: enough to keep the workers busy, while finished parts do not pile up


@contextmanager
def cluster_batches(address: str, paths: Sequence[str], options: ReadOptions, batch_bytes: int) -> Iterator[Batches]:
    with _quiet_dask(), _connect(address) as client:
        _check_workers(client, address)
        yield _ClusterBatches(client, address, [split(path, options, batch_bytes) for path in paths])


@dataclass
class _ClusterBatches(Batches):
    """Every task is a pure function of its part, so Dask can run it again if its worker dies."""

    client: Any
    address: str
    files: list[list[Part]]
    n_jobs: int | None = 1  # A worker runs one task on each of its threads.

    def map(self, work: Callable[..., Result], *per_row: PerRow) -> Iterator[Result]:
        return self._run(
            partial(_work_on, work, part, start, stop, file, *(values[start:stop] for values in per_row))
            for file, part, start, stop in self._stretches
        )

    @contextmanager
    def shipping(self, path: str) -> Iterator[Shipping]:
        if path == "-" or is_stream(Path(path)):  # There is no folder beside it, so the rows come over the network.
            yield Shipping()
            return
        with draft_folder(path) as folder:
            yield Shipping(partial(_write_part, folder), _take_part)

    @cached_property
    def _stretches(self) -> list[tuple[int, Part, int, int]]:
        """Each part that has rows, with its file and its place among all rows. Counting them takes a pass."""
        parts = [(file, part) for file, parts in enumerate(self.files) for part in parts]
        counts = list(self._run(partial(_count, part) for _, part in parts))
        places = zip(parts, counts, accumulate(counts), strict=True)
        stretches = [(file, part, stop - count, stop) for (file, part), count, stop in places if count]
        for file in set(range(len(self.files))) - {stretch[0] for stretch in stretches}:
            raise InputError(f"{self.files[file][0].name} has no rows.")
        return stretches

    def _run(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        try:
            window = _TASKS_PER_THREAD * max(sum(self.client.nthreads().values()), 1)
            futures = (self.client.submit(task, key=f"odga-{secrets.token_hex(12)}") for task in tasks)
            yield from in_order(futures, window, self._result)
        except KilledWorker as error:
            raise InputError("One part of the input ended several workers in turn. Give them more memory.") from error
        except ModuleNotFoundError as error:  # It joined after the check.
            raise InputError(f"A worker at {self.address} lacks {error.name}. Install odga on each of them.") from error
        except Exception as error:
            # Between two passes, the loss shows as a timeout or as a closed client.
            if self.client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise InputError(f"Lost the Dask scheduler at {self.address}. Run again once it is back.") from error

    def _result(self, future: Any) -> Any:
        """Dask would wait for ever for new workers. A worker that is restarted is back in seconds."""
        last_worker_seen = time.monotonic()
        while True:
            with suppress(TimeoutError):
                return future.result(timeout=_POLL_SECONDS)
            if future.done():  # The task itself ran out of time.
                return future.result()
            if self.client.nthreads():
                last_worker_seen = time.monotonic()
            elif time.monotonic() - last_worker_seen > WORKER_SECONDS:
                raise InputError(
                    f"All workers at {self.address} are gone, and none came back within {WORKER_SECONDS} seconds. "
                    "See their logs, start new ones, and run again."
                )


def _connect(address: str) -> Any:
    if not address.strip():  # An unset shell variable, most likely.
        raise InputError("--scheduler needs an address, such as tcp://HOST:8786.")
    try:
        asyncio.run(_knock(address))  # A client that fails to start hangs on its way out, and then prints a traceback.
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f'Cannot reach a Dask scheduler at "{address}". Check that it runs, and its address: tcp://HOST:PORT.'
        ) from error


async def _knock(address: str) -> None:
    line = await connect(address, timeout=CONNECT_SECONDS, **Security().get_connection_args("client"))
    await line.close()


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(f"The scheduler at {address} has no workers. Start some: dask worker {address}") from error
    wanted = version("odga")
    if set(client.run(_VERSION_OF_ODGA).values()) != {wanted}:
        raise InputError(f"Not every worker at {address} has odga {wanted}. Install it on each of them.")
    if client.run_on_scheduler(_VERSION_OF_ODGA) != wanted:
        raise InputError(f"The scheduler at {address} does not have odga {wanted}. Install it there too.")


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask, Tornado and asyncio log tracebacks of faults that are mended, or that come back as one line."""
    level = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        logging.disable(level)


def _count(part: Part) -> int:
    try:
        return part.read().n_rows
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise InputError(
                f"A worker cannot see {part.name}. Put it where every machine has the same path."
            ) from None
        raise


@keeping_freed_memory()
def _work_on(work: Callable[..., Result], part: Part, start: int, stop: int, file: int, *values: Any) -> Result:
    if (batch := Batch(part.read(), start, file)).stop != stop:
        raise changed(batch.table)
    return work(batch, *values)


def _write_part(folder: Path, rows: pl.DataFrame) -> Path:
    if not folder.is_dir():
        raise InputError(f"A worker cannot see {folder.parent}. Write where every machine has the same path.")
    # Each attempt has its own name, so the half-written part of a dead worker is never read.
    part = folder / f"{secrets.token_hex(12)}.arrow"
    with part.open("wb") as file:
        rows.write_ipc(file, compression="lz4")
    return part


def _take_part(part: Path) -> pl.DataFrame:
    rows = pl.read_ipc(part.read_bytes())
    part.unlink()
    return rows
