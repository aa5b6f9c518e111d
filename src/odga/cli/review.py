"""`odga review`."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from odga.cli.method_options import method_options
from odga.cli.options import files_argument, per_option, rules_option
from odga.cli.reading_options import reading_options
from odga.cli.running import progress_bar
from odga.cli.terminal import inert, show

if TYPE_CHECKING:
    from odga.detectors.fitting import Method
    from odga.read import ReadOptions

_FOR_FITTING = ("method", "contamination", "seed", "ignore", "role")


@click.command()
@files_argument
@click.option("--model", metavar="MODEL", help="Start from a saved model, and fit none.")
@click.option(
    "--verdicts",
    metavar="FILE",
    help="The CSV file that keeps your verdicts, or an earlier output to start from.  [default: FILE.verdicts.csv]",
)
@click.option("--save", metavar="MODEL", help="Save the model with the verdicts, for `odga score`.")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@method_options
@per_option
@rules_option
@reading_options
def review(
    files: tuple[str, ...],
    model: str | None,
    verdicts: str | None,
    save: str | None,
    port: int,
    no_browser: bool,
    method: Method,
    per: tuple[str, ...],
    rules: str | None,
    reading: ReadOptions,
) -> None:
    """Clean FILE on a local page: accept or reject each finding, judge strange rows, and download the result."""
    import webbrowser
    from threading import Thread

    from odga.parsing import Spelling
    from odga.pipeline.job import Job
    from odga.review.access import Access
    from odga.review.downloads import Downloads
    from odga.review.resuming import VerdictFiles
    from odga.review.server import Server, listen
    from odga.wording import counted

    if model:
        _refuse_fitting_options()
    verdict_files = VerdictFiles.read(files, verdicts, save)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(port))
        with progress_bar() as progress:
            job = Job(files, reading, rules=rules, per=per, progress=progress)
            spelling = Spelling(method.parameters["decimal"], method.parameters["date_order"])
            scored = stack.enter_context(job.loaded(model, spelling) if model else job.fitted(method))
            session, notes = stack.enter_context(verdict_files.resume(scored, rules))
        access = Access(listener.getsockname()[1])
        server = Server(session, Downloads(scored, files, session.journal.rules_path), save, access)
        journal = inert(str(session.journal.path))
        warnings = [f"Warning: {shift}" for shift in scored.shifts]
        show(
            *map(inert, [*notes, *warnings]),
            f"What you decide is kept in {journal} and beside it. Ctrl-C stops.",
            stderr=True,
        )
        try:
            with suppress(KeyboardInterrupt):
                click.echo(access.address)
                if not no_browser:  # Some browsers return only when they are closed.
                    Thread(target=webbrowser.open, args=[access.address_for_one_visit()], daemon=True).start()
                server.run(listener)
        finally:
            server.save_model()
    n_verdicts = counted(len(session.state.model.verdicts or ()), "verdict")
    stopped = f"Stopped at {n_verdicts} and {counted(len(session.state.decisions), 'decision')}."
    show(f"Saved the model, with {n_verdicts}, as {inert(save)}." if save else stopped, stderr=True)


def _refuse_fitting_options() -> None:
    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(str(option.name)) == ParameterSource.COMMANDLINE
        if is_given and option.opts[0].removeprefix("--") in _FOR_FITTING:
            raise click.UsageError(f"{option.opts[0]} is for fitting a model, and --model has one already.")
