import errno
import os
import threading

import pytest

from odga.atomic import check_writable, replacing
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
