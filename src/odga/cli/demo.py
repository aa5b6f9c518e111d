"""`odga demo`."""

from pathlib import Path
from typing import Any

import click

from odga.cli.output_options import output_options
from odga.cli.running import run_job
from odga.cli.terminal import show
from odga.errors import InputError

_MALIGNANT_ROWS = 10
_ORDERS_FILE = "orders.csv"


@click.command()
@click.argument("data", type=click.Choice(["tumours", "orders"], case_sensitive=False), default="tumours")
@output_options
def demo(data: str, **job_options: Any) -> None:
    """Try odga on data that comes with it.

    tumours, the default, looks for a few malignant tumours among many benign ones, without seeing the diagnosis. The
    data is Wolberg, Street and Mangasarian's Breast Cancer Wisconsin (Diagnostic), as scikit-learn ships it.

    orders writes orders.csv, a made-up table with a few planted errors, and checks it.
    """
    (_orders if data == "orders" else _tumours)(job_options)


def _orders(job_options: dict[str, Any]) -> None:
    from odga.atomic import replacing
    from odga.cli.demo_orders import N_ORDERS, orders_with_errors
    from odga.detectors.auto.method import auto_method

    (text, planted), file = orders_with_errors(), Path(_ORDERS_FILE)
    content = text.encode()
    if not file.exists():
        with replacing(file) as draft:
            draft.write_bytes(content)
    elif file.stat().st_size != len(content) or file.read_bytes() != content:
        raise InputError(f"Another {file} is here already, and stays as it is. Run the demo in a different folder.")
    show(f"{file} now holds {N_ORDERS:,} made-up orders, with {len(planted)} planted errors.", "", stderr=True)
    findings = run_job(lambda job: job.detect(auto_method()), (_ORDERS_FILE,), **job_options)
    found = {row.row for row in findings.strangest if row.is_outlier}
    found |= {entry.row for finding in findings.causes for entry in finding.examples}
    lines = (f"  row {row}: {error}{', found' if row in found else ''}" for row, error in planted.items())
    show("", "What was planted:", *lines, stderr=True)
    show("", f"Now try: odga detect {file} --repaired repaired.csv --report report.html", stderr=True)


def _tumours(job_options: dict[str, Any]) -> None:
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
        f"{_MALIGNANT_ROWS} malignant ones. The diagnosis has no part in the score.",
        "",
        stderr=True,
    )
    method = auto_method(roles={"diagnosis": "ignore"})  # An identifier could serve as a key.
    findings = run_job(lambda job: job.detect(method), Table("Breast Cancer Wisconsin", rows), **job_options)
    if shown := [row for row in findings.strangest if row.rank <= job_options["outputs"].top]:
        found = int((rows["diagnosis"].gather([row.row for row in shown]) == "malignant").sum())
        chance = len(shown) * _MALIGNANT_ROWS / rows.height
        show("", f"Malignant among the {len(shown)} strangest: {found}. Chance would give {chance:.1f}.", stderr=True)
    show("", "Now try `odga demo orders`, or a file of your own: odga detect FILE --report report.html", stderr=True)
