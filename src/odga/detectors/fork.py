"""Tables in a forked process.

Polars' threads do not survive a fork, and the child then waits for them for ever. Someone who passes a pandas frame
never chose Polars, so a forked child hands its table work to a fresh interpreter.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class _Helper:
    forked = False
    process: subprocess.Popen[bytes] | None = None
    lock = threading.Lock()

    @classmethod
    def after_fork(cls) -> None:
        cls.forked, cls.process, cls.lock = True, None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_Helper.after_fork)


def fork_safe(work: Callable[..., Result], X: Any, *arguments: Any) -> Result:
    """`work(X, *arguments)`, in a process where Polars runs if `X` is a table."""
    return with_polars(work, X, *arguments) if hasattr(type(X), "columns") else work(X, *arguments)


def with_polars(work: Callable[..., Result], *arguments: Any) -> Result:
    """`work(*arguments)`, in a process where Polars runs."""
    if not _Helper.forked:
        return work(*arguments)
    with _Helper.lock:
        process, _Helper.process = _Helper.process or _start(), None
        assert process.stdin
        assert process.stdout
        pickle.dump((work, arguments), process.stdin)
        process.stdin.flush()
        error, result = pickle.load(process.stdout)
        # Kept only after a whole exchange: an interrupted one would leave its answer in the pipe.
        _Helper.process = process
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def _start() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def serve() -> None:
    """Answer the parent's calls until it closes the pipe."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        work, arguments = pickle.load(sys.stdin.buffer)
        answer: tuple[Exception | None, Any]
        try:
            answer = None, work(*arguments)
        except Exception as error:
            answer = error, None
        pickle.dump(answer, answers)
        answers.flush()
