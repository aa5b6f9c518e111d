"""The `odga` command. Whatever `odga --help` imports must be light."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from odga.allocators import tune_allocators
from odga.cli.endings import clean_endings

# Each is the function of that name in the module of that name.
_COMMANDS = {
    "demo": "Try it on data that comes with the install.",
    "detect": "Find the strange rows and wrong cells of a file, and say why.",
    "score": "Score new files with a saved model.",
    "apply": "Copy a file with the changes that you have approved.",
    "rules": "Write down the rules that a table keeps, for you to edit.",
    "review": "Judge the strangest rows on a local page, which learns from you.",
    "compare": "Compare the methods on a file with known outliers.",
}


class _LazyGroup(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # Searching SciPy's many objects for garbage, as they load and again at exit, takes longer than a small file.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        tune_allocators()
        with clean_endings():
            # On Windows, click would expand ~, %NAME% and * in every argument, even in a password or a query.
            return super().main(*arguments, **options, windows_expand_args=False)

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        # Here and in `invoke`, faults are caught before click's own handler can give them its exit codes.
        with clean_endings():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with clean_endings():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"odga.cli.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group("odga", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="odga", message="%(prog)s %(version)s")
def main() -> None:
    """Find the strange rows of a table or a sparse matrix: how many, which, and why.

    Start with `odga demo`, or with `odga detect FILE`.
    """
