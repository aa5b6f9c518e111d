"""The model file: a zip of a JSON manifest and NumPy arrays, sealed by a checksum. docs/models.md has the format."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from odga.atomic import replacing
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.limits import MAX_MODEL_BYTES
from odga.store.codec import decode, encode
from odga.store.migrations import FORMAT_VERSION, migrated

_MANIFEST = "manifest.json"
_SEAL_LENGTH = 64


def write_model(path: str | PathLike[str], model: Any) -> None:
    if not isinstance(model.parameters["random_state"], int | np.integer):
        model = replace(model, parameters=model.parameters | {"random_state": None})
    if "feature_names" in model.parameters:  # The encoder has them.
        model = replace(model, parameters=model.parameters | {"feature_names": None})
    arrays: list[Array] = []
    manifest = {"format": "odga", "version": FORMAT_VERSION, "model": encode(model, arrays)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            entry = io.BytesIO()
            np.save(entry, array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{number}.npy"), entry.getvalue(), zipfile.ZIP_DEFLATED)
        archive.comment = bytes(_SEAL_LENGTH)
        if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
            raise InputError(f"Cannot write {path}: the model is above the limit of {MAX_MODEL_BYTES >> 30} GiB.")
    body = buffer.getvalue()[:-_SEAL_LENGTH]
    with replacing(Path(path)) as draft:
        draft.write_bytes(body + _seal(body))


def read_model(path: str | PathLike[str]) -> Any:
    """The stored classes that the file asks for must have been imported."""
    with reporting_damage(path), zipfile.ZipFile(path) as archive:
        sizes = Path(path).stat().st_size, sum(entry.file_size for entry in archive.infolist())
        if max(sizes) > MAX_MODEL_BYTES:
            raise InputError(f"{path} unpacks to more than {MAX_MODEL_BYTES >> 30} GiB, the limit for a model.")
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] == "odga" and manifest["version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {int(manifest['version'])}, which is newer than the {FORMAT_VERSION} that "
                "this odga reads. Upgrade odga."
            )
        content = Path(path).read_bytes()
        if content[-_SEAL_LENGTH:] != _seal(content[:-_SEAL_LENGTH]):
            raise ValueError("wrong checksum")
        numbers = range(len(archive.infolist()) - 1)
        arrays = [np.load(io.BytesIO(archive.read(f"{number}.npy")), allow_pickle=False) for number in numbers]
        return decode(migrated(manifest)["model"], arrays)


@contextmanager
def reporting_damage(path: str | PathLike[str]) -> Iterator[None]:
    """Damaged bytes can make zipfile, NumPy and the model's own code raise nearly anything."""
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except Exception as error:
        raise InputError(
            f"{path} is not an odga model, or it was cut short or altered. Copy it again, or save it anew."
        ) from error


def _seal(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()
