"""The files that keep a review: verdicts on rows for `--verdicts`, decisions on cells, and rules for `--rules`."""

import io
from pathlib import Path

import polars as pl

from odga.atomic import all_or_none, replacing
from odga.encode.names import unique_names
from odga.errors import InputError
from odga.pipeline.verdicts import VERDICT
from odga.rules.file import read_rules
from odga.write.tables import csv_text

CELL = ["row", "column", "kind", "value"]  # so a decision lapses once its cell holds something else
NO_DECISIONS = pl.DataFrame(
    schema={"row": pl.Int64, **dict.fromkeys(CELL[1:], pl.String), "new": pl.String, "is_accepted": pl.Boolean}
)


def verdict_lines(results: pl.DataFrame, verdicts: list[str]) -> pl.DataFrame:
    """Rows of an output with their verdicts, all as text."""
    lines = results.with_columns(pl.Series(unique_names([*results.columns, VERDICT])[-1], verdicts, pl.String))
    return pl.read_csv(io.StringIO(csv_text(lines)), infer_schema=False)


class Journal:
    def __init__(self, path: str, rules: str | None) -> None:
        self.path = Path(path)
        # Not a CSV file, since a spreadsheet would respell the values that go into the corrected file.
        self.decisions_path = self.path.with_suffix(".cells.jsonl")
        self.rules_path = Path(rules) if rules else self.path.with_suffix(".rules.toml")
        self._contents = {path: _content(path) for path in (self.path, self.decisions_path, self.rules_path)}

    def rules(self) -> str:
        if content := self._contents[self.rules_path]:
            read_rules(self.rules_path)  # A mistake in them is told now.
        return content.decode()

    def decisions(self) -> pl.DataFrame:
        if not (content := self._contents[self.decisions_path]):
            return NO_DECISIONS
        try:
            return pl.read_ndjson(content, schema=NO_DECISIONS.schema)
        except pl.exceptions.PolarsError:
            raise InputError(f"{self.decisions_path} is damaged. Delete it to decide on the cells anew.") from None

    def keep(self, verdicts: pl.DataFrame, decisions: pl.DataFrame, rules: str) -> None:
        """Returns once all are on the disk. If that fails, the files are as they were."""
        texts = csv_text(verdicts) if len(verdicts) else "", decisions.write_ndjson(), rules
        contents = {path: text.encode() for path, text in zip(self._contents, texts, strict=True)}
        changed = [path for path, content in contents.items() if content != self._contents[path]]
        with all_or_none():
            for path in changed:
                if _content(path) != self._contents[path]:
                    raise InputError(f"Another program has changed {path}. Start the review again to go on from it.")
                with replacing(path) as draft:
                    draft.write_bytes(contents[path])
        self._contents = contents
        for path in (path for path in changed if not contents[path]):
            path.unlink()


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
