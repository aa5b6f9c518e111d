"""Row chunks on a pool of threads."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from odga.kernels.matrix import TILE_ROWS

Result = TypeVar("Result")

_BLOCK_VALUES = 2**18
_LARGE_BLOCK_BYTES = 31 * 2**20  # glibc's limits follow blocks of under 32 MiB


def n_cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cache_blocks(n_rows: int, width: int) -> list[slice]:
    """One or more blocks of rows, so small that several passes over one stay in the cache."""
    size = max(_BLOCK_VALUES // max(width, 1) // TILE_ROWS, 1) * TILE_ROWS
    return [slice(start, start + size) for start in range(0, max(n_rows, 1), size)]


def map_chunks(work: Callable[[slice], Result], n_rows: int, chunk_rows: int, n_jobs: int | None) -> list[Result]:
    """`work` on each chunk, in order. The chunks are the same for any number of threads."""
    chunks = [slice(start, min(start + chunk_rows, n_rows)) for start in range(0, n_rows, chunk_rows)]
    wanted = n_jobs or 1
    threads = min(len(chunks), wanted if wanted > 0 else n_cores() + 1 + wanted)
    if len(chunks) > 1:
        _free_a_large_block()
    with serial_blas():
        if threads <= 1:
            return [work(chunk) for chunk in chunks]
        # With an OpenMP build of BLAS, each thread has a limit of its own.
        with ThreadPoolExecutor(threads, initializer=_one_blas_thread) as pool:
            return list(pool.map(work, chunks))


@cache
def _free_a_large_block() -> None:
    """glibc then keeps what one chunk frees for the next, unless the program has set limits of its own (mallopt(3)).

    Otherwise each chunk faults its pages in anew, which is a quarter of the time on sparse rows.
    """
    bytes(_LARGE_BLOCK_BYTES)


class _BlasLimit:
    """The limit belongs to the process, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self.reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limiter: Any = None


_limit = _BlasLimit()
_libraries = cache(ThreadpoolController)


def _one_blas_thread() -> Any:
    limiter = _libraries().limit(limits=1, user_api="blas")
    _hand_over_limits()
    return limiter


def _hand_over_limits() -> None:
    """From threadpoolctl 3.8 on, no other thread can change OpenBLAS's limit until this one leaves such a block."""
    with _libraries().limit():
        pass


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: our threads fill the cores, and its sums would depend on their number."""
    with _limit.lock:
        if not _limit.holders:
            _limit.limiter = _one_blas_thread()
        _limit.holders += 1
    try:
        yield
    finally:
        with _limit.lock:
            _limit.holders -= 1
            if not _limit.holders:
                _limit.limiter.restore_original_limits()
                _hand_over_limits()
