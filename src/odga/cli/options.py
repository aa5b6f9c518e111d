"""Options that several commands share. Each decorator names the arguments that it hands to the command."""

import sys
from collections.abc import Callable
from functools import wraps
from glob import glob
from typing import Any

import click

Command = Callable[..., None]
_SHELL_EXPANDS = sys.platform != "win32"


def with_options(command: Command, *options: Callable[[Command], Command]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def files_argument(command: Command) -> Command:
    """Gives `files`."""
    return click.argument("files", metavar="FILE...", nargs=-1, required=True, callback=_expand)(command)


def spelling_options(command: Command) -> Command:
    """Gives `decimal` and `date_order`, each a string or None."""
    return with_options(
        command,
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024."),
    )


def column_options(command: Command) -> Command:
    """Gives `roles`, a dict in which an ignored column has the role "ignore"; and `decimal` and `date_order`."""

    @wraps(command)
    def gathered(ignore: tuple[str, ...], role: dict[str, str], **given: Any) -> None:
        command(roles=role | dict.fromkeys(ignore, "ignore"), **given)

    return with_options(
        gathered,
        click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out of the score. Repeatable."),
        click.option(
            "--role",
            metavar="COLUMN=ROLE",
            multiple=True,
            callback=_parse_roles,
            help="Set a role: number, category, boolean, date, text, identifier, group or time. Repeatable.",
        ),
        spelling_options,
    )


def verdicts_option(command: Command) -> Command:
    """Gives `verdicts`."""
    explanation = "An earlier output, CSV or Excel, with a `verdict` column: outlier or fine."
    return click.option("--verdicts", metavar="FILE", help=explanation)(command)


def rules_option(command: Command) -> Command:
    """Gives `rules`."""
    return click.option("--rules", metavar="FILE", help="Your rules, as `odga rules` drafts them.")(command)


def per_option(command: Command) -> Command:
    """Gives `per`."""
    explanation = "The rows are events: score each user, or whatever COLUMN holds. Repeatable."
    return click.option("--per", metavar="COLUMN", multiple=True, help=explanation)(command)


def scheduler_option(command: Command) -> Command:
    """Gives `scheduler`."""
    return click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at tcp://HOST:PORT.")(command)


def parse_share(text: str) -> float | None:
    """Such as 0.05, 0,05 or 5%. None unless it is a number of 0 or more."""
    try:
        share = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return share if share >= 0 else None


def _expand(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    """Windows leaves * and ? to the program. A bracket is no wildcard there."""
    if _SHELL_EXPANDS:
        return names
    return tuple(file for name in names for file in sorted(glob(name.replace("[", "[[]"))) or [name])  # noqa: PTH207


def _parse_roles(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    roles = {}
    for pair in pairs:
        column, sign, role = pair.rpartition("=")
        if not sign:
            raise click.BadParameter(f'"{pair}" is not of the form COLUMN=ROLE, such as zip=category.')
        roles[column] = role.strip().lower()
    return roles
