"""Time zones given as an offset, such as +05:30. Arrow and Parquet have them, and Polars only has whole hours."""

import os

import polars as pl


def accept_offsets() -> None:
    """Otherwise Polars refuses the whole file. It has no other switch for this."""
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def offsets_as_utc(frame: pl.DataFrame) -> pl.DataFrame:
    """The same moments, in a zone that Polars can write."""
    zoned = [column for column in frame.get_columns() if ":" in (getattr(column.dtype, "time_zone", None) or "")]
    return frame.with_columns(column.dt.convert_time_zone("UTC") for column in zoned) if zoned else frame
