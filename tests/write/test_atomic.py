import errno
import os
import subprocess
import sys
import threading
from pathlib import Path
from subprocess import PIPE

import pytest

from odga import atomic
from odga.atomic import all_or_none, check_writable, replacing
from odga.errors import InputError


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    return path


def write_new(path, failure=None):
    with replacing(path) as draft:
        draft.write_text("new")
        if failure:
            raise failure


def test_a_new_file_has_ordinary_permissions(old):
    write_new(old.with_name("new.csv"))
    assert old.with_name("new.csv").stat().st_mode == old.stat().st_mode


def test_replacing_keeps_the_mode_and_the_link(old):
    old.chmod(0o640)
    link = old.with_name("link.csv")
    link.symlink_to(old)
    write_new(link)
    assert (old.read_text(), old.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o640, True)


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left on device"), InputError)],
)
def test_a_failure_leaves_things_as_they_were(old, failure, raised):
    with pytest.raises(raised):
        write_new(old, failure)
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    check_writable(pipe)
    writer = threading.Thread(target=write_new, args=[pipe])
    writer.start()
    assert pipe.read_text() == "new"
    writer.join()
    assert pipe.is_fifo()


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_refused_under_any_name(old, link):
    link(old, old.with_name("other.csv"))
    with pytest.raises(InputError, match="it is the input"):
        check_writable(old.with_name("other.csv"), ["-", old])


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("no/out.csv", "not exist"), ("out.csv/x", "Not a")])
def test_an_unwritable_place_is_refused(old, name, cause):
    with pytest.raises(InputError, match=cause):
        check_writable(old.parent / name)


def test_checking_leaves_no_trace(old):
    check_writable(old.with_name("new.csv"), [old])
    assert list(old.parent.iterdir()) == [old]


def test_files_appear_together_or_not_at_all(old):
    def write_both():
        with all_or_none():
            write_new(old)
            write_new(old.with_name("other.csv"), KeyboardInterrupt())

    with pytest.raises(KeyboardInterrupt):
        write_both()
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


WRITER = """
import sys
from odga.atomic import replacing
with replacing(sys.argv[1]) as draft:
    draft.write_text("theirs")
    print(draft, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def other_run(old):
    """A process in the middle of writing `old`, and its draft."""
    with subprocess.Popen([sys.executable, "-c", WRITER, old], stdin=PIPE, stdout=PIPE, text=True) as process:
        yield process, Path(process.stdout.readline().strip())


def test_the_next_run_removes_the_draft_of_a_killed_one(old, other_run):
    process, draft = other_run
    process.kill()
    process.wait()
    assert draft.read_text() == "theirs"
    check_writable(old)
    assert list(old.parent.iterdir()) == [old]


def test_the_draft_of_a_live_run_is_private_and_left_alone(old, other_run):
    process, draft = other_run
    write_new(old)
    assert draft.parent.stat().st_mode & 0o077 == 0
    process.communicate()
    assert (process.returncode, old.read_text(), list(old.parent.iterdir())) == (0, "theirs", [old])


def test_a_target_that_windows_keeps_open_is_refused_and_nothing_is_replaced(old, monkeypatch):
    def open_unless_in_excel(path, *options, opener=Path.open, **named):
        if path == old:
            raise PermissionError(errno.EACCES, "Permission denied")
        return opener(path, *options, **named)

    def write_both():
        with all_or_none():
            write_new(old.with_name("other.csv"))
            write_new(old)

    monkeypatch.setattr(atomic, "_IS_WINDOWS", True)
    monkeypatch.setattr(Path, "open", open_unless_in_excel)
    for attempt in (lambda: check_writable(old), write_both):
        with pytest.raises(InputError, match="open in a program such as Excel"):
            attempt()
    assert list(old.parent.iterdir()) == [old]
