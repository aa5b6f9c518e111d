"""Living within `ulimit -v`, which counts memory that is only reserved.

glibc reserves 64 MiB for each thread, and Polars starts a dozen; its own allocator and OpenBLAS reserve more. That is
1.4 GB for a file of a thousand rows, of which 0.1 GB is used.
"""

import os
import sys

_M_ARENA_MAX = -8  # from glibc's malloc.h


def reserve_little_if_limited() -> None:
    """Call it before NumPy and Polars are imported."""
    if sys.platform != "linux":
        return
    import resource

    if all(
        resource.getrlimit(kind)[0] == resource.RLIM_INFINITY for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    ):
        return
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("_RJEM_MALLOC_CONF", "background_thread:false,narenas:1,retain:false")
    os.environ["RUST_BACKTRACE"] = "0"  # Polars aborts when memory runs out, and a trace says nothing of why.
