"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from odga.errors import InputError

# Inside `all_or_none`: the finished drafts, each with the file that it will become.
_waiting: ContextVar[dict[Path, Path] | None] = ContextVar("waiting", default=None)


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before the long work, an output that cannot be written or that would replace an input."""
    if str(path) == "-":
        return
    target = Path(path)
    with _explaining(path):
        if target.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        if target.is_file():
            for source in inputs:
                if Path(source).exists() and target.samefile(source):
                    raise InputError(f"Cannot write {path}: it is the input {source}. Choose another name.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
        if not is_stream(target):
            _create_beside(_resolve(target)).unlink()


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary file that becomes `path` if the block succeeds, and is removed otherwise."""
    target = Path(path)
    with _explaining(path):
        if is_stream(target):
            # A device or pipe cannot be replaced, and writers may seek, so it gets a copy of the finished file.
            with tempfile.TemporaryDirectory(prefix="odga-") as folder:
                draft = Path(folder, target.name)
                draft.touch()
                yield draft
                with draft.open("rb") as finished, target.open("ab") as stream:
                    shutil.copyfileobj(finished, stream)
            return
        target = _resolve(target)
        draft, waiting = _create_beside(target), _waiting.get()
        try:
            if target.is_file():
                draft.chmod(target.stat().st_mode & 0o777 | 0o600)  # A private file stays private meanwhile.
            yield draft
            with draft.open("r+b") as finished:
                os.fsync(finished.fileno())  # Some file systems report a full disk only now.
            if target.is_file():
                shutil.copymode(target, draft)
            if waiting is None:
                draft.replace(target)
            else:
                waiting[draft] = target
        finally:
            if draft not in (waiting or ()):
                draft.unlink(missing_ok=True)


@contextmanager
def all_or_none() -> Iterator[None]:
    """Files that are written in the block appear only when it ends, and only if all of it succeeds."""
    waiting: dict[Path, Path] = {}
    token = _waiting.set(waiting)
    try:
        yield
        for draft, target in waiting.items():
            with _explaining(target):
                draft.replace(target)
    finally:
        _waiting.reset(token)
        for draft in waiting:
            draft.unlink(missing_ok=True)


def is_stream(target: Path) -> bool:
    # /dev/stdout may lead to an ordinary file, which the shell has opened and which must not be swapped for another.
    is_descriptor = str(target) in ("/dev/stdout", "/dev/stderr") or target.parent == Path("/dev/fd")
    return is_descriptor or (target.exists() and not target.is_file() and not target.is_dir())


def _resolve(target: Path) -> Path:
    """Follow links, so that the file is replaced and the link stays. Unlike `Path.resolve`, survives a loop."""
    return Path(os.path.realpath(target))


def _create_beside(target: Path) -> Path:
    # Not mkstemp, whose files ignore the umask. The suffix stays because NumPy appends one that it misses.
    draft = target.with_name(f".odga-{secrets.token_hex(6)}{target.suffix[:16]}")
    draft.touch(exist_ok=False)
    return draft


@contextmanager
def _explaining(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has seen enough, which is no fault in the input.
    except FileNotFoundError as error:
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it first.") from error
    except OSError as error:
        cause = error.strerror or str(error).partition("\n")[0]
        raise InputError(f"Cannot write {path}: {cause}. Choose another place.") from error
