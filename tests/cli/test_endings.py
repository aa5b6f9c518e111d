"""Bad input, interruptions and full disks."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from command import invoke, refusal, run, start
from samples import gaussian

from odga.cli import main
from odga.pipeline import job, outputs

ALL_OUTPUTS = ("-o", "out.csv", "--report", "out.html", "--save", "out.odga")
ALL_OUTPUTS += ("--cells", "cells.csv", "--json", "out.json")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, limits and terminals")


@pytest.fixture
def is_untouched(folder):
    """Puts earlier outputs in the folder, and tells whether all in it is still as it was."""
    for name in ALL_OUTPUTS[1::2]:
        Path(name).write_text("earlier")
    np.save("long.npy", gaussian(20_000))

    def contents():
        return {path: path.read_bytes() for path in folder.iterdir()}

    before = contents()
    return lambda: contents() == before


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("detect", "Missing argument"),
        ("detct orders.csv", "No such command"),
        ("detect orders.csv --nope", "odga detect --help"),
        ("detect orders.csv absent.csv", "absent.csv does not exist"),
        ("detect .", "is a folder"),
        ("detect orders.csv --ignore totl", 'orders.csv has no column "totl". Did you mean "total"?'),
        ("detect orders.csv --role total", "COLUMN=ROLE"),
        ("detect orders.csv --role total=numbr", 'Did you mean "number"?'),
        ("detect orders.csv --contamination 5", "5%"),
        ("detect orders.csv --contamination nan", "neither auto nor a share"),
        ("detect orders.csv --fail-above 1,000", "neither a number of rows"),
        ("detect orders.csv --fail-above -1", "neither a number of rows"),
        ("detect orders.csv --seed -1", "--seed"),
        ("detect orders.csv --method best", "--method"),
        ("score absent.odga orders.csv", "Cannot read the model absent.odga"),
    ],
)
def test_bad_arguments(arguments, said):
    assert said in refusal(*arguments.split())


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n", b"<html><body>\n<p>Hi</p>\n", bytes(range(256)) * 9, b"PAR1\x15x", b"\x1f\x8b\x08", b"PK\3\4"],
)
def test_files_that_hold_no_table(content):
    Path("bad.csv").write_bytes(content)
    assert refusal("detect", "bad.csv").startswith("odga: bad.csv ")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("-o orders.csv", "it is the input"),
        ("--save link.csv", "it is the input"),
        ("--report absent/r.html", "folder does not exist"),
        ("-o out.doc", "Cannot tell the format"),
        ("-o same.csv --save ./same.csv", "both name"),
        ("--report -", "needs the name of a file"),
        ("--repaired orders.csv", "it is the input"),
        ("--repaired out.doc", "Cannot tell the format"),
        ("--cells out.doc", "Cannot tell the format"),
        ("--verdicts link.csv --json link.csv", "it is the input"),
        ("-o - --json /dev/stdout", "both name standard output"),
    ],
)
def test_outputs_are_checked_before_the_work(arguments, said, monkeypatch):
    Path("link.csv").symlink_to("orders.csv")
    monkeypatch.setattr(job, "survey_of", pytest.fail)
    assert said in refusal("detect", "orders.csv", *arguments.split())


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (KeyboardInterrupt(), 130),
        (MemoryError(), 2),
        (OSError(errno.ENOSPC, "No space left on device"), 2),
        (pl.exceptions.PanicException("index out of bounds"), 2),
    ],
)
def test_a_fault_in_the_last_output_leaves_all_files_as_they_were(fault, code, is_untouched, monkeypatch):
    def fail(findings):
        raise fault

    monkeypatch.setattr("odga.write.report.report_html", fail)
    result = invoke("detect", "orders.csv", *ALL_OUTPUTS)
    assert (result.exit_code, len(result.stderr.splitlines())) == (code, 1)
    assert is_untouched()


@on_linux
def test_a_comparisons_outputs_appear_together(is_untouched):
    arguments = ("compare", "orders.csv", "--label", "total", "--outlier", 9000, "--seeds", 1, "--max-rows", 30)
    assert "both name" in refusal(*arguments, "-o", "out.csv", "--report", "./out.csv")
    assert "Cannot write /dev/full" in refusal(*arguments, "-o", "out.csv", "--report", "/dev/full")
    assert is_untouched()


@on_linux
def test_the_file_behind_standard_input_is_an_input():
    with Path("orders.csv").open("rb") as file, start("detect", "-", "-o", "orders.csv", stdin=file) as process:
        assert b"it is the input" in process.communicate()[1]


def test_users_text_cannot_act_on_the_terminal():
    evil = "\x1b[2J[red]:smile:\x9b\u202e\x07"
    name = f"{evil}.csv"
    ids = [f"{evil}{row}" for row in range(500)]
    pl.DataFrame({"id": ids, f"[/x]{evil}": [*gaussian(499, 1).ravel(), 99]}).write_parquet(name)
    outputs = [run("detect", name, "-o", f"{name}.tsv", color=True).output, refusal("detect", name, "--ignore", evil)]
    for output in [*outputs, refusal("detect", f"a\n{name}"), refusal(evil)]:
        assert output.replace("\n", "").isprintable()
        assert "[red]:smile:" in output


def test_a_terminal_that_lacks_a_character_gets_a_stand_in():
    pl.DataFrame({"重量": [*gaussian(99, 1).ravel(), 99]}).write_csv("chinese.csv")
    assert "?? is 99" in CliRunner(charset="cp1252").invoke(main, ["detect", "chinese.csv"]).stdout


def test_help_imports_nothing_heavy():
    for command in ([], ["detect"], ["score"], ["demo"]):
        arguments = [sys.executable, "-X", "importtime", "-m", "odga", *command, "--help"]
        imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
        assert not {line.split()[-1] for line in imports.splitlines()} & {"numpy", "polars", "rich"}


def test_the_default_method_imports_nothing_slow():
    for command in (["detect", "orders.csv", "--save", "m.odga"], ["score", "m.odga", "orders.csv", "-o", "out.csv"]):
        arguments = [sys.executable, "-X", "importtime", "-m", "odga", *command]
        imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
        slow = {"sklearn", "scipy.stats", "pandas", "pyarrow", "jinja2", "xlsxwriter"}
        assert not {line.rpartition(" ")[2] for line in imports.splitlines()} & slow


@pytest.mark.parametrize("arguments", ["{}", "score {} orders.csv", "demo {}", "detect orders.csv --top {}"])
def test_a_password_in_the_wrong_place_is_not_repeated(arguments):
    assert "hunter2" not in refusal(*arguments.format("postgresql://me:hunter2@127.0.0.1/shop").split())


@on_linux
@pytest.mark.parametrize(("ending", "code"), [("pipe", 141), ("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_process_that_is_stopped_while_it_writes(ending, code, is_untouched):
    with start("detect", "long.npy", *ALL_OUTPUTS, "-o", "-", preexec_fn=_hear_signals) as process:
        process.stdout.readline()
        process.stdout.readline()  # The first row. The rest does not fit in the pipe, so the process now waits.
        if ending == "pipe":
            process.stdout.close()
        else:
            process.send_signal(signal.Signals[ending])
            process.stdout.read()
        assert process.stderr.read() == (b"odga: Interrupted.\n" if code == 130 else b"")
        assert process.wait() == code
    assert is_untouched()


def _hear_signals():
    """A test run in the background passes on that these are to be ignored."""
    for number in signal.SIGINT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


@on_linux
@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_file_that_outgrows_its_space(name, is_untouched):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        line = refusal("detect", "long.npy", "-o", name, "--cells", "cells.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert line.startswith(f"odga: Cannot write {name}")
    assert is_untouched()


@on_linux
def test_a_limit_on_reserved_memory_leaves_room_for_a_small_file():
    limited = ["sh", "-c", 'ulimit -v 800000 && exec "$@"', "sh", sys.executable, "-m", "odga", "detect", "orders.csv"]
    two_threads = os.environ | {"POLARS_MAX_THREADS": "2"}  # Each has a stack, and machines differ in their cores.
    assert subprocess.run(limited, capture_output=True, env=two_threads).returncode == 0


@on_linux
def test_a_terminal_gets_a_progress_bar():
    screen, terminal = os.openpty()
    with start("detect", "orders.csv", stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
            while chunk := stream.read(4096):
                shown += chunk
        assert b"\x1b" not in process.stdout.read()
    assert b"300 of 300 rows" in shown
    assert "Reading" not in run("detect", "orders.csv").stderr


@on_linux
@pytest.mark.parametrize(("ending", "code"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_that_a_library_turns_into_another_error(ending, code, is_untouched, monkeypatch):
    def disguise(*arguments):
        try:
            signal.raise_signal(signal.Signals[ending])
        except BaseException:
            raise TypeError("not a Polars data type") from None

    monkeypatch.setattr(outputs, "gather_findings", disguise)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert invoke("detect", "orders.csv", *ALL_OUTPUTS).exit_code == code
    finally:
        signal.signal(signal.SIGINT, before)
    assert is_untouched()
