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
    from odga.read import Table
    from odga.write.findings import Findings


def run_job(work: Callable[[Job], Findings], inputs: tuple[str, ...] | Table, **options: Any) -> Findings:
    """`options` are the other fields of `Job`."""
    from odga.cli.summary import how_it_was_read, results
    from odga.pipeline.job import Job

    rows_take_stdout = options["output"] in ("-", "/dev/stdout")
    # Rows on the same screen would tear the bar.
    with _progress_bar(sys.stderr.isatty() and not (rows_take_stdout and sys.stdout.isatty())) as progress:
        job = Job(inputs, progress=progress, **options)
        findings = work(job)
    show(*how_it_was_read(findings), "", stderr=True)
    show(*results(findings, job.top), stderr=rows_take_stdout)
    if written := [path for path in (None if rows_take_stdout else job.output, job.report, job.save) if path]:
        show("", inert(f"Wrote {', '.join(written)}."), stderr=True)
    return findings


@contextmanager
def _progress_bar(is_wanted: bool) -> Iterator[Progress]:
    from rich import progress as bars

    from odga.pipeline.batches import no_progress

    if not is_wanted:
        yield no_progress
        return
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
        bar.update(task_id, completed=done, rows=rows)

    with bar:
        advance("Reading", 0, None)
        yield advance
