"""`odga detect`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from odga.cli.method_options import method_options
from odga.cli.options import result_options, scheduler_option
from odga.cli.reading_options import reading_options
from odga.cli.running import run_job

if TYPE_CHECKING:
    from odga.detectors.fitting import Method


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@result_options
@click.option("--save", metavar="MODEL", help="Save the model, for `odga score`.")
@method_options
@reading_options
@scheduler_option
def detect(files: tuple[str, ...], method: Method, **job_options: Any) -> None:
    """Find the strange rows of FILE, and say why. Several files are one table; - is standard input.

    Reads CSV, Excel, Parquet, Arrow, JSON Lines, ARFF, LIBSVM, Matrix Market, NumPy and MATLAB files as they are.
    """
    run_job(lambda job: job.detect(method), files, **job_options)
