"""`odga detect`."""

from typing import Any

import click

from odga.cli.options import column_options, result_options, scheduler_option
from odga.cli.reading_options import reading_options
from odga.cli.running import run_job

# The keys of `METHODS`, whose import is too slow for `--help`.
METHOD_NAMES = ("auto", "odga", "kmeans", "orc", "cblof", "odc")
_LARGEST_SHARE = 0.5


def _parse_contamination(_context: click.Context, _option: click.Parameter, text: str | None) -> float | str | None:
    if text is None or text.lower() == "auto":
        return text and "auto"
    try:
        share = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= _LARGEST_SHARE:
        raise click.BadParameter(
            f'"{text}" is neither auto nor a share from 0 to {_LARGEST_SHARE}, such as 0.05 or 5%.'
        )
    return share


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@result_options
@click.option("--save", metavar="MODEL", help="Save the model, for `odga score`.")
@click.option(
    "--method",
    type=click.Choice(METHOD_NAMES, case_sensitive=False),
    default="auto",
    help="auto is the default; the others are the paper's method and its baselines.",
)
@click.option(
    "--contamination",
    metavar="SHARE",
    callback=_parse_contamination,
    help="How many rows to flag: auto, a share such as 0.05 or 5%, or 0.  [default: auto; 5% for the paper's methods]",
)
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), default=0, help="Random seed.  [default: 0]")
@column_options
@reading_options
@scheduler_option
def detect(
    files: tuple[str, ...],
    method: str,
    contamination: float | str | None,
    seed: int,
    roles: dict[str, str],
    decimal: str | None,
    date_order: str | None,
    **job_options: Any,
) -> None:
    """Find the strange rows of FILE, and say why. Several files are one table; - is standard input.

    Reads CSV, Excel, Parquet, Arrow, JSON Lines, ARFF, LIBSVM, Matrix Market, NumPy and MATLAB files as they are.
    """
    from odga.detectors.catalogue import METHODS

    detector = METHODS[method](random_state=seed, roles=roles, decimal=decimal, date_order=date_order)
    if contamination is not None:
        detector.set_params(contamination=contamination)
    run_job(lambda job: job.detect(detector), files, **job_options)
