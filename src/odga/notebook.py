"""The report for users of the library: shown in a notebook, or saved."""

from dataclasses import dataclass
from functools import partial
from html import escape
from os import PathLike, fspath
from typing import Any

from odga.detectors.base import Detector
from odga.detectors.fork import with_polars
from odga.pipeline import findings_of
from odga.write.html import write_page
from odga.write.report import report_html
from odga.write.summary import Summary, headline


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Shows itself as the last value of a notebook cell."""

    findings: Summary

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page as one HTML file."""
        write_page(fspath(path), with_polars(report_html, self.findings))

    def _repr_html_(self) -> str:
        # A frame of its own keeps the page's styles, ids and scripts apart from the notebook and from other reports.
        # A viewer that strips the frame, as Jupyter does in a notebook from someone else, leaves the text within it.
        return (
            '<iframe title="Outlier report" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{escape(with_polars(report_html, self.findings))}">'
            f"{escape(headline(self.findings))} To see the report, trust the notebook or run the cell.</iframe>"
        )

    def __repr__(self) -> str:
        return f"<Report: {headline(self.findings)}>"


def report(model: Detector, X: Any, title: str = "the table") -> Report:
    """What a fitted `model` finds in `X`, as the page that `odga detect --report` writes. `title` names the data."""
    return Report(with_polars(partial(findings_of, model, source=title), X))
