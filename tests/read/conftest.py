import pytest


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    """Write text or bytes to a file. Module-scoped, so that Hypothesis can use it."""
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="table.csv", encoding="utf-8"):
        path = folder / name
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write
