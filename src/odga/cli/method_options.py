"""The options that say how a model is to be fitted."""

from __future__ import annotations

from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from odga.cli.options import Command, column_options, parse_share, with_options

if TYPE_CHECKING:
    from odga.detectors.fitting import Method

# The keys of `METHODS`, whose import is too slow for `--help`.
METHOD_NAMES = ("auto", "odga", "kmeans", "orc", "cblof", "odc")
_LARGEST_SHARE = 0.5


def method_options(command: Command) -> Command:
    """Gives `method`, a `Method`. Its parameters hold the roles, the spelling and the seed."""

    @wraps(command)
    def gathered(method: str, contamination: float | str | None, seed: int, **given: Any) -> None:
        parameters = {name: given.pop(name) for name in ("roles", "decimal", "date_order")}
        if contamination is not None:
            parameters["contamination"] = contamination
        command(method=_method(method, random_state=seed, **parameters), **given)

    return with_options(
        gathered,
        click.option(
            "--method",
            type=click.Choice(METHOD_NAMES, case_sensitive=False),
            default="auto",
            help="auto is the default; the others are the paper's method and its baselines.",
        ),
        click.option(
            "--contamination",
            metavar="SHARE",
            callback=_parse_contamination,
            help="How many rows to flag: auto, a share such as 0.05 or 5%, or 0.  "
            "[default: auto; 5% for the paper's methods]",
        ),
        click.option(
            "--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), default=0, help="Random seed.  [default: 0]"
        ),
        column_options,
    )


def _method(name: str, **parameters: Any) -> Method:
    if name == "auto":  # The catalogue imports scikit-learn, which takes longer than a small file.
        from odga.detectors.auto.method import auto_method

        return auto_method(**parameters)
    from odga.detectors.catalogue import METHODS

    return METHODS[name](**parameters)._method()


def _parse_contamination(_context: click.Context, _option: click.Parameter, text: str | None) -> float | str | None:
    if text is None or text.lower() == "auto":
        return text and "auto"
    share = parse_share(text)
    if share is None or share > _LARGEST_SHARE:
        raise click.BadParameter(
            f'"{text}" is neither auto nor a share from 0 to {_LARGEST_SHARE}, such as 0.05 or 5%.'
        )
    return share
