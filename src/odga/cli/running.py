"""Running a job in front of the user: a progress bar, then the summary."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from odga.cli.terminal import console, inert, show

if TYPE_CHECKING:
    from odga.pipeline.batches import Progress
    from odga.pipeline.job import Job
    from odga.pipeline.outputs import Outputs
    from odga.read import Table
    from odga.write.summary import Summary


_FAILED_CHECK = 1
_MOST_FAILURES = 3


def run_job(work: Callable[[Job], Summary], inputs: tuple[str, ...] | Table, **options: Any) -> Summary:
    """`options` are the other fields of `Job`. A run that fails its gate ends here, once all is written."""
    from odga.cli.summary import how_it_was_read, results, what_was_written
    from odga.pipeline.job import Job

    outputs: Outputs = options["outputs"]
    is_stdout_taken = outputs.takes_standard_output
    # Rows on the same screen would tear the bar.
    with progress_bar(not (is_stdout_taken and sys.stdout.isatty())) as progress:
        findings = work(Job(inputs, progress=progress, **options))
    show(*how_it_was_read(findings), "", stderr=True)
    show(*results(findings, outputs.top), stderr=is_stdout_taken)
    show(*what_was_written(findings, outputs), stderr=True)
    if failures := outputs.gate.failures(findings):
        more = f" And {len(failures) - _MOST_FAILURES:,} more." if failures[_MOST_FAILURES:] else ""
        show(inert(f"odga: The check failed: {' '.join(failures[:_MOST_FAILURES])}{more}"), stderr=True)
        sys.exit(_FAILED_CHECK)
    return findings


@contextmanager
def progress_bar(is_wanted: bool = True) -> Iterator[Progress]:
    """It shows only on a terminal."""
    from odga.pipeline.batches import no_progress

    if not (is_wanted and sys.stderr.isatty()):
        yield no_progress
        return
    from rich import progress as bars

    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(24), bars.TextColumn("{task.fields[rows]}"))
    bar = bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    def advance(stage: str, done: int, total: int | None) -> None:
        for task in bar.tasks:
            if task.description != stage:
                bar.remove_task(task.id)
        task_id = bar.task_ids[0] if bar.task_ids else bar.add_task(stage, total=total, rows="")
        rows = f"{done:,} of {total:,} rows" if total else f"{done:,} rows" if done else ""
        bar.update(task_id, completed=done, rows=rows, refresh=done == total)

    with bar:
        advance("Reading", 0, None)
        yield advance
