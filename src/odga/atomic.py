"""Output files that appear whole or not at all."""

import hashlib
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from odga.errors import InputError

if sys.platform != "win32":
    import fcntl

_IS_WINDOWS = sys.platform == "win32"


@dataclass
class _Waiting:
    """The finished drafts, each with the file that it will become, and their folders."""

    targets: dict[Path, Path] = field(default_factory=dict)
    folders: ExitStack = field(default_factory=ExitStack)


_waiting: ContextVar[_Waiting | None] = ContextVar("waiting", default=None)


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before the long work, an output that cannot be written or that would replace an input."""
    if str(path) == "-":
        return
    target = Path(path)
    with explaining(path):
        if target.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        if target.is_file():
            for source in inputs:
                if Path(source).exists() and target.samefile(source):
                    raise InputError(f"Cannot write {path}: it is the input {source}. Choose another name.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
        if not is_stream(target):
            _check_not_open(target)
            with draft_folder(target):
                pass


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary file that becomes `path` if the block succeeds. Its folder may take other temporary files."""
    target = Path(path)
    with explaining(path), _copied_into(target) if is_stream(target) else _moved_to(target) as draft:
        yield draft


def all_or_none() -> AbstractContextManager[object]:
    """Files that are written in the block appear only when it ends, and only if all of it succeeds."""
    return _together()


@contextmanager
def draft_folder(target: str | Path) -> Iterator[Path]:
    """A private folder beside `target`, removed when the block ends or, after a kill, by the next such block.

    A run holds a lock in its folder, which the system releases however the run ends.
    """
    target = _resolve(Path(target))
    prefix = _prefix(target)
    for other in list(target.parent.glob(f"{prefix}*")):
        if _is_abandoned(other / "lock"):
            shutil.rmtree(other, ignore_errors=True)
    folder = target.with_name(prefix + secrets.token_hex(4))
    try:
        # On Windows, a file from a private folder would stay private at its new place.
        folder.mkdir(0o777 if _IS_WINDOWS else 0o700)
        with (folder / "lock").open("wb", buffering=0) as lock:
            with suppress(OSError):  # Where the file system has no locks, the folder is never taken for abandoned.
                _take(lock)
                lock.write(b"locked")
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def claimed(path: str | Path, refusal: str) -> Iterator[None]:
    """Only one process at a time is inside this block for one file."""
    claim = Path(f"{_resolve(Path(path))}.claim")
    with draft_folder(claim) as own:
        if set(claim.parent.glob(f"{_prefix(claim)}*")) - {own}:
            raise InputError(refusal)
        yield


def _prefix(target: Path) -> str:
    return f".odga-{hashlib.sha256(os.fsencode(os.path.normcase(target.name))).hexdigest()[:8]}-"


def is_stream(target: Path) -> bool:
    # /dev/stdout may lead to an ordinary file, which the shell has opened and which must not be swapped for another.
    is_descriptor = str(target) in ("/dev/stdout", "/dev/stderr") or target.parent == Path("/dev/fd")
    return is_descriptor or (target.exists() and not target.is_file() and not target.is_dir())


@contextmanager
def _copied_into(stream: Path) -> Iterator[Path]:
    """A device or pipe cannot be replaced, and writers may seek, so it gets a copy of the finished file."""
    with draft_folder(Path(tempfile.gettempdir(), "odga")) as folder:
        draft = _draft_in(folder, stream)
        yield draft
        with draft.open("rb") as finished, stream.open("ab") as opened:
            shutil.copyfileobj(finished, opened)


@contextmanager
def _moved_to(target: Path) -> Iterator[Path]:
    with _together() as waiting:
        draft = _draft_in(waiting.folders.enter_context(draft_folder(target)), target)
        yield draft
        with draft.open("r+b") as finished:
            os.fsync(finished.fileno())  # Some file systems report a full disk only now.
        if target.is_file():
            shutil.copymode(target, draft)
        waiting.targets[draft] = target


@contextmanager
def _together() -> Iterator[_Waiting]:
    """The outermost block puts the drafts in their places."""
    if waiting := _waiting.get():
        yield waiting
        return
    token = _waiting.set(waiting := _Waiting())
    try:
        with waiting.folders:
            yield waiting
            for target in waiting.targets.values():
                _check_not_open(target)
            for draft, target in waiting.targets.items():
                with explaining(target):
                    draft.replace(_resolve(target))
    finally:
        _waiting.reset(token)


def _draft_in(folder: Path, target: Path) -> Path:
    # The suffix stays because NumPy appends one that it misses.
    draft = folder / f"draft{target.suffix[:16]}"
    draft.touch()
    return draft


def _take(lock: IO[bytes]) -> None:
    """On Windows it is enough to hold the file open."""
    if sys.platform != "win32":
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _is_abandoned(lock: Path) -> bool:
    try:
        if not lock.stat().st_size:  # Its run has yet to take it.
            return False
        with lock.open("r+b") as file:
            _take(file)
        lock.unlink()  # Windows refuses while another process holds it open.
    except OSError:
        return False
    return True


def _check_not_open(target: Path) -> None:
    """Windows cannot replace a file that a spreadsheet has open."""
    if _IS_WINDOWS and target.is_file():
        try:
            target.open("r+b").close()
        except PermissionError as error:
            raise InputError(
                f"Cannot write {target}: it is protected, or open in a program such as Excel. Close it and run again."
            ) from error


def _resolve(target: Path) -> Path:
    """Follow links, so that the file is replaced and the link stays. Unlike `Path.resolve`, survives a loop."""
    return Path(os.path.realpath(target))


@contextmanager
def explaining(path: str | Path) -> Iterator[None]:
    """Turns a fault in writing `path` into one line that names it."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has seen enough, which is no fault in the input.
    except FileNotFoundError as error:
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it first.") from error
    except OSError as error:
        cause = error.strerror or str(error).partition("\n")[0]
        raise InputError(f"Cannot write {path}: {cause}. Choose another place.") from error
