"""`odga demo`."""

from typing import Any

import click

from odga.cli.options import result_options
from odga.cli.running import run_job
from odga.cli.terminal import show

_MALIGNANT_ROWS = 10


@click.command()
@result_options
def demo(**job_options: Any) -> None:
    """Look for a few malignant tumours among many benign ones, without seeing the diagnosis.

    The data is Wolberg, Street and Mangasarian's Breast Cancer Wisconsin (Diagnostic), as scikit-learn ships it.
    """
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    from odga.detectors.auto.method import auto_method
    from odga.read import Table

    data = load_breast_cancer()
    rows = pl.DataFrame(data.data, data.feature_names.tolist(), orient="row")
    rows = rows.with_columns(diagnosis=pl.Series(data.target_names[data.target]))
    is_malignant = pl.col("diagnosis") == "malignant"
    rows = rows.filter(~is_malignant | (is_malignant.cum_sum() <= _MALIGNANT_ROWS))
    show(
        f"Cell measurements of {rows.height - _MALIGNANT_ROWS} benign breast tumours and the set's first "
        f"{_MALIGNANT_ROWS} malignant ones. The diagnosis is shown beside each row, but has no part in its score.",
        "",
        stderr=True,
    )
    method = auto_method(roles={"diagnosis": "identifier"})
    findings = run_job(lambda job: job.detect(method), Table("Breast Cancer Wisconsin", rows), **job_options)
    if shown := findings.strangest[: job_options["top"]]:
        found = int((rows["diagnosis"].gather([row.row for row in shown]) == "malignant").sum())
        chance = len(shown) * _MALIGNANT_ROWS / rows.height
        show("", f"Malignant among the {len(shown)} strangest: {found}. Chance would give {chance:.1f}.", stderr=True)
    show("", "Now try a file of your own: odga detect FILE --report report.html", stderr=True)
