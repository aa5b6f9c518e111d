"""How well drafted rules hold in new rows: they are drafted from half of a shuffled table, and tried on the other.

python benchmarks/rules.py FOLDER [--every N] [--seed N] [--each]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from tables import print_table

from odga import AutoODGA, InputError
from odga.detectors.auto.method import auto_method
from odga.pipeline.job import Job
from odga.read import Table

HEADER = ("Tables", "Rules drafted, median", "Tables with at most 0.5% of rows in breach", "With none")


def held_out(table: pl.DataFrame, path: Path) -> tuple[int, float, dict[str, int]]:
    """The number of rules, the share of the other half's rows that break one, and the broken ones."""
    first, second = table[: len(table) // 2], table[len(table) // 2 :]
    n_rules = Job(Table("the first half", first)).draft(auto_method(), str(path))
    broken = AutoODGA(rules=path, views="neighbours").fit(second).findings(second).filter(kind="rule")
    return (
        n_rules,
        broken["rows"].explode().drop_nulls().n_unique() / len(second),
        dict(broken["finding", "count"].rows()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every nth table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", action="store_true", help="print the broken rules of the tables that miss")
    arguments, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted(arguments.folder.glob("*.csv*"))[:: arguments.every]:
            table = pl.read_csv(path, infer_schema=False).sample(fraction=1, shuffle=True, seed=arguments.seed)
            try:
                n_rules, share, broken = held_out(table, Path(folder, "rules.toml"))
            except InputError as error:
                print(f"{path.name}: {error}")
                n_rules, share, broken = 0, 1, {}
            results.append((n_rules, share))
            if arguments.each and share > 0.005:
                print(f"{path.name}, {len(table)} rows, {share:.1%}: {broken}", flush=True)
    counts, shares = np.transpose(results)
    figures = len(results), f"{np.median(counts):.0f}", f"{np.mean(shares <= 0.005):.1%}", f"{np.mean(shares == 0):.1%}"
    print_table(HEADER, [list(map(str, figures))])


if __name__ == "__main__":
    main()
