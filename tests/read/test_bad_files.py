import gzip
import io
import lzma
import os
import pickle
import random
import struct
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from odga import limits
from odga.errors import InputError
from odga.read import ReadOptions, read_batches, read_table

PROSE = """It was the best of times, it was the worst of times, it was
the age of wisdom and it was the age of foolishness. It was the
epoch of belief, and it was the epoch of incredulity.
"""
ARFF = "@relation r\n@attribute a real\n@attribute b {x,y}\n@data\n"


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def workbook(**cells):
    book = openpyxl.Workbook()
    for address, value in cells.items():
        book.active[address] = value
    return written(book.save)


def document(buffer):
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("word/document.xml", "<p/>")
        archive.writestr("word/styles.xml", "<p/>")


BAD_FILES = {
    "empty.csv": ("", "is empty"),
    "blank.csv": (" \n\n", "is empty"),
    "header.csv": ("a,b\n", "no rows"),
    "prose.txt": (PROSE, "looks like prose"),
    "wrapped.csv": ('"a,b,c"\n"1,2,3"\n"4,5,6"\n', "each line in quotes"),
    "printed.txt": ("when temp\n2024-01-02 10:00 1.5\n2024-01-02 11:00 2.5\n", "2 names but 3 cells"),
    "page.csv": ("<!DOCTYPE html>\n<html><body>a,b</body></html>", "web page"),
    "image.png": (b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(3000), "neither text"),
    "zeros.csv": (bytes(3000), "neither text"),
    "model.pkl": (pickle.dumps(np.arange(50)), "neither text"),
    "letter.docx": (written(document), "not a table"),
    "cut.csv.gz": (gzip.compress(b"a,b\n" + b"1,2\n" * 99)[:-12], "damaged"),
    "packed.parquet.gz": (gzip.compress(b"PAR1\x15"), "Unpack it"),
    "cut.parquet": (b"PAR1\x15 and no more", "Parquet"),
    "text.xlsx": ("a,b\n1,2\n", "--format"),
    "empty.xlsx": (workbook(), "is empty"),
    "corners.xlsx": (workbook(A1=1, XFD1048576=2), "stray cells"),
    "broken.jsonl": ('{"a": 1}\n{"a": }\n', "line 2"),
    "scalar.json": ("5", "not a table"),
    "short.arff": (ARFF + "1,x\n2\n", "line 6"),
    "word.libsvm": ("1 2:3 4:five\n", '"4:five"'),
    "objects.npy": (written(lambda file: np.save(file, np.array([{}]))), "pickled"),
    "cube.npy": (written(lambda file: np.save(file, np.ones((2, 2, 2)))), "Reshape"),
    "complex.npy": (written(lambda file: np.save(file, np.ones(2, complex))), "real numbers"),
    "tall.mtx": ("%%MatrixMarket matrix coordinate real general\n90000000000 2 1\n1 1 1\n", "unpacks to more"),
    "wide.csv": ("1," * 100_001 + "1\n", "100,000 columns"),
    "padded.csv": (("1," * 4999 + "1\n") * 120 + "1\n" * 100_000, "short of its 5,000 columns"),
    "long.csv": ("a,b\n1,2\n3," + "x" * 1_000_001, "1,000,000 characters"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gives_one_clear_line(save, name):
    content, cause = BAD_FILES[name]
    with pytest.raises(InputError, match=cause) as raised:
        read_table(save(content, name))
    assert name in str(raised.value)
    assert str(raised.value).isprintable()


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("option", "value"),
    [("encoding", "klingon"), ("encoding", "ascii"), ("separator", "ab"), ("header", 9), ("format", "doc")],
)
def test_a_bad_option_is_named(save, option, value):
    with pytest.raises(InputError, match=f"--{option}"):
        read_table(save("a,b\n1,é\n"), ReadOptions(**{option: value}))


def test_an_unknown_sheet_lists_the_others(save):
    with pytest.raises(InputError, match='--sheet one of "Sheet"'):
        read_table(save(workbook(A1=1), "t.xlsx"), ReadOptions(sheet="May"))


def test_unpacked_size_is_limited_unless_read_in_batches(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 4000)
    packed = save(gzip.compress(b"a,b\n" + b"1,2\n" * 2000), "t.csv.gz")
    parquet = save(written(pl.DataFrame({"a": [0] * 2000}).write_parquet), "t.parquet")
    archive = save(written(lambda file: np.savez_compressed(file, X=np.zeros(2000))), "t.npz")
    tighter = save(lzma.compress(b"a,b\n" + b"1,2\n" * 2000), "t.csv.xz")
    for path in (packed, tighter, parquet, archive, save(workbook(A1=1), "t.xlsx")):
        with pytest.raises(InputError, match="unpacks to more"):
            read_table(path)
    for path in (packed, parquet):
        assert sum(batch.n_rows for batch in read_batches(path, batch_bytes=3000)) == 2000


GOOD_FILES = {
    "t.csv": b'a,b\n1,"x"\n2,y\n',
    "t.jsonl": b'{"a": 1, "b": {"c": [2]}}\n{"a": 2.5}\n',
    "dense.arff": (ARFF + "1,x\n2,'y'\n").encode(),
    "sparse.arff": (ARFF + "{0 1}\n{1 y}\n").encode(),
    "t.libsvm": b"1 qid:1 2:3 4:5\n0 1:1\n",
    "t.mtx": b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n",
    "t.npz": written(lambda file: np.savez(file, X=np.eye(2))),
}


@pytest.mark.parametrize("name", GOOD_FILES)
@given(data=st.data())
def test_damage_ends_in_a_table_or_one_line(save, name, data):
    content = GOOD_FILES[name]
    start = data.draw(st.integers(0, len(content)))
    damaged = content[:start] + data.draw(st.binary(max_size=3)) + content[start + data.draw(st.integers(0, 4)) :]
    try:
        is_fine = read_table(save(damaged, name)).n_rows > 0
    except InputError as error:
        is_fine = name in str(error) and str(error).isprintable()
    assert is_fine


def test_an_arrow_file_that_claims_exabytes_does_not_end_the_process(save, capfd):
    text = "x" * 1234
    content = written(pl.DataFrame({"a": [text]}).write_ipc).replace(
        struct.pack("<q", len(text)), struct.pack("<q", 2**60)
    )
    with pytest.raises(InputError, match="damaged"):
        read_table(save(content, "t.arrow"))
    assert capfd.readouterr().err == ""


def test_a_panic_leaves_no_trace(save, capfd, monkeypatch):
    def panic(*_, **__):
        os.write(2, b"thread 'executor' panicked")
        raise pl.exceptions.PanicException("assertion failed")

    monkeypatch.setattr(pl, "scan_parquet", panic)
    with pytest.raises(InputError, match="damaged"):
        read_table(save(b"PAR1\x15", "t.parquet"))
    os.write(2, b"heard again")
    assert capfd.readouterr().err == "heard again"
