"""The three files of a 10x Genomics folder. Archives such as GEO put a sample's name before each."""

import re
from pathlib import Path

_MATRIX = re.compile(r"(.*)matrix\.mtx(?:\.gz)?", re.DOTALL)


def label_files(matrix: Path) -> tuple[Path, Path] | None:
    """The barcodes and the features beside a matrix file, if both are there."""
    if not (name := _MATRIX.fullmatch(matrix.name)):
        return None

    def find(*kinds: str) -> Path | None:
        paths = (matrix.with_name(f"{name[1]}{kind}.tsv{ending}") for kind in kinds for ending in ("", ".gz"))
        return next(filter(Path.is_file, paths), None)

    barcodes, features = find("barcodes"), find("features", "genes")
    return (barcodes, features) if barcodes and features else None


def matrices_in(folder: Path) -> list[Path]:
    """One for each sample, also where it is there both packed and unpacked."""
    samples = {path.name.removesuffix(".gz"): path for path in sorted(folder.glob("*matrix.mtx*"), reverse=True)}
    return sorted(filter(label_files, samples.values()))
