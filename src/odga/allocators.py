"""How the command and its tasks get their memory. A library must leave these choices to the program that imports it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_DEFAULT_BYTES = 128 * 2**10
_POLARS_ALLOCATOR = "_RJEM_MALLOC_CONF"


def tune_allocators() -> None:
    """Call it before NumPy and Polars are imported."""
    if sys.platform != "linux":
        return
    import resource

    # glibc would reserve 64 MiB for each of Polars' many threads, and keep what each frees from the others.
    _mallopt(_M_ARENA_MAX, 1)
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    if all(limit == resource.RLIM_INFINITY for limit in limits):
        _keep_freed_memory()
        os.environ.setdefault(_POLARS_ALLOCATOR, "dirty_decay_ms:10000")
        return
    # `ulimit -v` counts memory that is only reserved, which is 1.4 GB for a small file unless these are turned off.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault(_POLARS_ALLOCATOR, "background_thread:false,narenas:1,retain:false")
    os.environ["RUST_BACKTRACE"] = "0"  # Polars aborts when memory runs out, and a trace says nothing of why.


def _keep_freed_memory() -> None:
    """Each batch needs what the last one has freed. Returning it in between costs a sixth of the time, or more."""
    _mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
    _mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """For a task on a Dask worker, which is set to return memory at once and is left so."""
    _keep_freed_memory()
    try:
        yield
    finally:
        _mallopt(_M_MMAP_THRESHOLD, int(os.environ.get("MALLOC_MMAP_THRESHOLD_", _DEFAULT_BYTES)))
        _mallopt(_M_TRIM_THRESHOLD, int(os.environ.get("MALLOC_TRIM_THRESHOLD_", _DEFAULT_BYTES)))


def _mallopt(setting: int, value: int) -> None:
    import ctypes

    if sys.platform == "linux":
        getattr(ctypes.CDLL(None), "mallopt", lambda *_: 0)(setting, value)
