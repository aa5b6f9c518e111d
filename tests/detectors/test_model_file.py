import hashlib
import io
import json
import pickle
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian, orders, word_counts

import odga
from odga import AutoODGA, InputError


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "orders.odga"
    AutoODGA().fit(orders(120)).save(path)
    return path


def entries_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def resealed(path, entries):
    """What someone who knows the format could write."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
        archive.comment = bytes(64)
    body = buffer.getvalue()[:-64]
    path.write_bytes(body + hashlib.sha256(body).hexdigest().encode())
    return path


@pytest.mark.parametrize("X", [orders(200), word_counts(200), gaussian(40, 400)], ids=["mixed", "words", "wide"])
def test_a_loaded_model_is_whole(detector, X, tmp_path):
    model = detector(contamination=0.1, random_state=3).fit(X)
    model.save(tmp_path / "model.odga")
    loaded = odga.load(tmp_path / "model.odga")
    assert type(loaded) is detector
    assert (loaded.get_params(), loaded.offset_, loaded.roles_) == (model.get_params(), model.offset_, model.roles_)
    assert_array_equal(loaded.score_samples(X), model.score_samples(X))
    assert loaded.reasons(X[:10]) == model.reasons(X[:10])


def test_a_new_process_gives_identical_scores(saved, tmp_path):
    orders(seed=1).write_parquet(tmp_path / "new.parquet")
    code = "import odga, polars, sys; _, model, table = sys.argv; "
    code += "print(odga.load(model).score_samples(polars.read_parquet(table)).tolist())"
    run = subprocess.run([sys.executable, "-c", code, saved, tmp_path / "new.parquet"], capture_output=True, check=True)
    assert json.loads(run.stdout) == AutoODGA().fit(orders(120)).score_samples(orders(seed=1)).tolist()


def test_columns_are_matched_by_name(saved):
    model, table = odga.load(saved), orders(seed=1)
    shuffled = table.select(table.columns[::-1]).drop("order id").with_columns(extra=1)
    assert_array_equal(model.score_samples(shuffled), model.score_samples(table))
    with pytest.raises(InputError, match='no column "total"'):
        model.score_samples(table.drop("total"))


def test_the_size_does_not_grow_with_the_rows(detector, tmp_path):
    sizes = []
    for rows in 10_000, 200_000:
        detector().fit(gaussian(rows)).save(tmp_path / "model.odga")
        sizes.append((tmp_path / "model.odga").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0]


def test_nothing_is_kept_of_an_ignored_column(tmp_path):
    table = orders()
    AutoODGA(roles={"country": "ignore"}).fit(table).save(tmp_path / "one.odga")
    AutoODGA(roles={"country": "ignore"}).fit(table.with_columns(country=table["note"])).save(tmp_path / "two.odga")
    assert (tmp_path / "one.odga").read_bytes() == (tmp_path / "two.odga").read_bytes()


def test_no_value_of_an_identifier_is_kept(saved):
    content = b"".join(entries_of(saved).values()).lower()
    assert b"order id" in content
    assert not [
        word for word in ("secret", "000017") for code in ("utf-8", "utf-32-le") if word.encode(code) in content
    ]


@pytest.mark.parametrize("X", [orders(300), word_counts(200), gaussian(40, 400)], ids=["mixed", "words", "wide"])
def test_a_saved_model_holds_every_tuned_number(X, tmp_path, monkeypatch):
    AutoODGA().fit(X).save(tmp_path / "model.odga")
    expected = odga.load(tmp_path / "model.odga").outlier_score(X)
    for name, module in list(sys.modules.items()):
        if name.startswith(("odga.detectors", "odga.encode")):
            for constant, value in list(vars(module).items()):
                if re.fullmatch("_[A-Z_]+", constant) and isinstance(value, int | float):
                    monkeypatch.setattr(module, constant, 2 * value + 1 if isinstance(value, int) else value / 2)
    assert_allclose(odga.load(tmp_path / "model.odga").outlier_score(X), expected, atol=1e-5)


@settings(max_examples=150)
@given(place=st.floats(0, 1, exclude_max=True), change=st.integers(0, 255))
def test_any_cut_or_changed_byte_is_refused(saved, tmp_path, place, change):
    content = bytearray(saved.read_bytes())
    at = int(place * len(content))
    content[at] ^= change
    (tmp_path / "bad.odga").write_bytes(content if change else content[:at])
    with pytest.raises(InputError, match=r"bad\.odga"):
        odga.load(tmp_path / "bad.odga")


@settings(max_examples=150)
@given(data=st.data())
def test_a_resealed_manifest_opens_or_is_refused(saved, tmp_path, data):
    entries = entries_of(saved)
    node = manifest = json.loads(entries["manifest.json"])
    for depth in range(data.draw(st.integers(1, 9))):
        if depth and not (isinstance(node, dict | list) and node):
            break
        parent, key = node, data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        node = node[key] if depth else manifest[key := "model"]
    parent[key] = data.draw(st.sampled_from([None, -1, 10**30, "os.system", [], {}, {"array": 0}, {"array": 999}]))
    path = resealed(tmp_path / "bad.odga", entries | {"manifest.json": json.dumps(manifest)})
    try:
        model = odga.load(path)
    except InputError:
        return
    assert model.score_samples(orders(20)).shape == (20,)


def test_a_newer_version_is_named(saved, tmp_path):
    entries = entries_of(saved)
    manifest = json.loads(entries["manifest.json"]) | {"version": 4}
    with pytest.raises(InputError, match=r"format version 4.*Upgrade"):
        odga.load(resealed(tmp_path / "new.odga", entries | {"manifest.json": json.dumps(manifest)}))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickles_never_run(saved, tmp_path):
    trap, array = Trap(tmp_path / "sprung"), io.BytesIO()
    np.save(array, np.array([trap]), allow_pickle=True)
    (tmp_path / "pickle.odga").write_bytes(pickle.dumps(trap))
    for path in (
        tmp_path / "pickle.odga",
        resealed(tmp_path / "in.odga", entries_of(saved) | {"0.npy": array.getvalue()}),
    ):
        with pytest.raises(InputError, match="not an odga model"):
            odga.load(path)
    assert not trap.path.exists()


def test_a_model_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr("odga.store.archive.MAX_MODEL_BYTES", saved.stat().st_size + 1)
    with pytest.raises(InputError, match="unpacks to more than"):
        odga.load(saved)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Cannot read the model"):
        odga.load(tmp_path / "none.odga")
