"""How long the review page takes to start and to answer, on made-up orders. Medians of whole runs.

python benchmarks/review_speed.py [--rows 100000 1000000] [--runs 3]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

from scale import write_orders
from tables import print_table

# Each step's method and address. A step that changes something says how many have done so before it.
STEPS = {
    "First finding": ("GET", "state?finding=0"),
    "Accept it": ("POST", "steps/0/accept?finding=0"),
    "A verdict on a row": ("POST", "steps/1/fine?"),
    "Undo": ("POST", "steps/2/undo?"),
    "Corrected file": ("GET", "corrected?"),
}


def seconds_of_steps(orders: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-browser", "--verdicts", f"{folder}/verdicts.csv"]
        moments = [time.perf_counter()]
        command = [sys.executable, "-m", "odga", "review", orders, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                site, _, token = server.stdout.readline().strip().partition("?")
                moments.append(time.perf_counter())
                for method, address in STEPS.values():
                    with urlopen(Request(f"{site}{address}&{token}", method=method)) as response:
                        response.read()
                    moments.append(time.perf_counter())
            finally:
                server.terminate()
    return [later - earlier for earlier, later in pairwise(moments)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in options.rows:
            write_orders(Path(folder), n_rows)
            runs = [seconds_of_steps(Path(folder, "orders.csv")) for _ in range(options.runs)]
            rows.append([f"{n_rows:,}", *(f"{median(step):.2f} s" for step in zip(*runs, strict=True))])
    print_table(["Rows", "Start", *STEPS], rows)


if __name__ == "__main__":
    main()
