"""Keeping Polars' own traces of a damaged file from the user, who gets one line instead."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_STDERR = 2


@contextmanager
def without_traces() -> Iterator[None]:
    """Rust prints a panic straight to standard error, before Python can catch it."""
    if threading.current_thread() is not threading.main_thread():  # A cluster's tasks share one log.
        yield
        return
    stderr = os.dup(_STDERR)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    finally:
        os.dup2(stderr, _STDERR)
        os.close(stderr)
