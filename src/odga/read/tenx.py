"""The three files of a 10x Genomics folder. Archives such as GEO add a sample's name, and may share the features."""

import re
from pathlib import Path

_MATRIX = re.compile(r"(.*)matrix(.*)\.mtx(?:\.gz)?", re.DOTALL)
_FEATURES = ("features", "genes")


def label_files(matrix: Path) -> list[Path]:
    """The barcodes beside a matrix file, and then the features. Empty without barcodes."""
    if not (name := _MATRIX.fullmatch(matrix.name)):
        return []

    def own(*kinds: str) -> list[Path]:
        paths = (matrix.with_name(f"{name[1]}{kind}{name[2]}.tsv{end}") for kind in kinds for end in ("", ".gz"))
        return list(filter(Path.is_file, paths))[:1]

    if not (barcodes := own("barcodes")):
        return []
    shared = [path for kind in _FEATURES for path in matrix.parent.glob(f"*{kind}*.tsv*")]
    return barcodes + (own(*_FEATURES) or (shared if len(shared) == 1 else []))


def matrices_in(folder: Path) -> list[Path]:
    """One for each sample, also where it is there both packed and unpacked."""
    samples = {path.name.removesuffix(".gz"): path for path in sorted(folder.glob("*matrix*.mtx*"), reverse=True)}
    return sorted(filter(label_files, samples.values()))
