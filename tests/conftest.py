import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    misses = set(Path(__file__).with_name("known_misses.txt").read_text(encoding="utf-8").splitlines())
    for item in items:
        if item.nodeid in misses:
            item.add_marker(pytest.mark.xfail(reason="the judge of cells gets this case wrong", strict=True))


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("ODGA_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        absent = pytest.fail if os.environ.get("CI") and folder != Path("none") else pytest.skip
        absent("the public data sets are absent; point ODGA_DATA at their folder")
    return folder
