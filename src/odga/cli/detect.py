"""`odga detect`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from odga.cli.method_options import method_options
from odga.cli.options import files_argument, per_option, rules_option, scheduler_option, verdicts_option
from odga.cli.output_options import output_options
from odga.cli.reading_options import reading_options
from odga.cli.running import run_job
from odga.cli.terminal import show

if TYPE_CHECKING:
    from odga.detectors.fitting import Method


@click.command()
@files_argument
@output_options
@click.option("--save", metavar="MODEL", help="Save the model, for `odga score`.")
@method_options
@per_option
@rules_option
@verdicts_option
@reading_options
@scheduler_option
def detect(files: tuple[str, ...], method: Method, **job_options: Any) -> None:
    """Find the strange rows of FILE, and say why. Several files are one table; - is standard input.

    Reads CSV, Excel, Parquet, Arrow, JSON Lines, ARFF, LIBSVM, Matrix Market, NumPy, MATLAB and .h5ad files and 10x
    folders as they are. FILE may also be a SQLite file or a postgresql:// address; see --query.
    """
    if job_options["outputs"].gate.fails_on_shift:
        show("Only `odga score` has a model to compare with, so --fail-on-shift does nothing here.", stderr=True)
    run_job(lambda job: job.detect(method), files, **job_options)
