"""Running the `odga` command in tests."""

import subprocess
import sys

import polars as pl
from click.testing import CliRunner

from odga.cli import main

RESULTS = ["outlier_score", "outlier_rank", "is_outlier", "reason"]


def invoke(*arguments, **options):
    return CliRunner(env={"COLUMNS": "80"}).invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def run(*arguments, **options):
    result = invoke(*arguments, **options)
    assert result.exit_code == 0, result.stderr
    return result


def scored(*arguments, **options):
    """The rows that the command writes."""
    return pl.read_csv(run(*arguments, "-o", "-", **options).stdout_bytes, infer_schema_length=None)


def refusal(*arguments):
    """The one line with which the command turns bad input down."""
    result = invoke(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


def start(*arguments, **options):
    """The command as a process of its own."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "odga", *map(str, arguments)], **streams | options)
