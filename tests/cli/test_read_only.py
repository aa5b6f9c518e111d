import os
import shutil
import subprocess
import sys
from pathlib import Path

from samples import orders

import odga

EVERY_METHOD = """
from odga.cli import main
from odga.detectors.catalogue import METHODS
for method in METHODS:
    main(["detect", "orders.csv", "--method", method], standalone_mode=False)
"""


def test_a_read_only_install_and_home(tmp_path):
    shutil.copytree(Path(odga.__file__).parent, tmp_path / "odga", ignore=shutil.ignore_patterns("__pycache__"))
    orders(100).write_csv(tmp_path / "orders.csv")
    before = sorted(tmp_path.rglob("*"))
    for path in tmp_path, *before:
        path.chmod(0o555)
    environment = os.environ | {"HOME": str(tmp_path), "PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    run = subprocess.run([sys.executable, "-c", EVERY_METHOD], cwd=tmp_path, env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count(b"Rank") == 6
    # Permissions do not bind root, so check that nothing was written either.
    assert sorted(tmp_path.rglob("*")) == before
