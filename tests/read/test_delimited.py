import csv
import gzip
import io
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from odga.errors import InputError
from odga.read import ReadOptions, read_batches, read_table, split

NAMES = ["id", "city", "price"]
ROWS = [("007", "Oslo", "1.50"), ("008", "Rome", "2.25"), ("009", "Bern", "30"), ("12345678901234567890", "Oslo", "4")]
HEADER = "id,city,price\n"
BODY = "".join(",".join(row) + "\n" for row in ROWS)
CLEAN = HEADER + BODY

SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr crlf": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.strip(),
    "title": "Prices, by city\n\n" + CLEAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "title and semicolons": "Prices, by city\n" + CLEAN.replace(",", ";"),
    "export details": "Exported,2024-05-01\nRows,4\n\n" + CLEAN,
    "comments": "# made by a tool, version 2\n" + CLEAN,
    "groups": "place,,money\n" + CLEAN,
    "units": HEADER + ",,(EUR)\n" + BODY,
    "one unit": HEADER + ",,$\n" + BODY,
    "a dash and a unit": HEADER + ",-,$\n" + BODY,
    "only dashes for units": HEADER + "-,,-\n" + BODY,
    "a survey's questions": HEADER
    + "What is your number?,Where do you live?,What did you pay?\nQID1,QID2,QID3\n"
    + BODY,
    "ruled lines": "+----+----+\n" + HEADER + "+----+----+\n" + BODY + "+----+----+\n4 rows in set\n",
    "joined files": CLEAN.replace("009", HEADER + "009"),
    "joined files with marks": "\ufeff" + CLEAN.replace("009", "\ufeff" + HEADER + "009"),
    "an end-of-file character": CLEAN + "\x1a",
    "empty rows": "\n" + HEADER + "\n" + BODY.replace("30\n", "30\n  \n,,\n") + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": HEADER + BODY.replace("\n", ",\n"),
    "spaces in names": " id , city,price \n" + BODY,
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "spaces before quotes": '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "numpy header": "# " + CLEAN.replace(",", " "),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_same_table(save, content):
    table = read_table(save(content, "TABLE.CSV"))
    assert (table.data.columns, table.data.rows()) == (NAMES, ROWS)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *[(encoding, "Zürich 北京") for encoding in ("utf-8", "utf-8-sig", "utf-16")],
        *[("utf-8", word) for word in ("é", "€", "Ünïcödé ñ ¿¡", "🙂", "µg/m³", "–", "Москва", "\u00a0")],
        *[("cp1252", word) for word in ("Zürich", "Café", "São Paulo", "5 €", "Müller", "it’s", "Größe")],
        *[("gbk", word) for word in ("北京", "上海市浦东新区", "销量")],
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings(save, encoding, word, pack):
    path = save(pack(CLEAN.replace("Oslo", word).encode(encoding)))
    assert read_table(path).data["city"].to_list() == [word, "Rome", "Bern", word]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *[("gbk", word) for word in ("北京", "男", "金额", "苹果")],
        *[("cp1252", word) for word in ("Köln", "Peña", "März")],
    ],
)
def test_one_foreign_word_among_english_ones(save, encoding, word):
    path = save(f"day,firm,city,price,state\n2024-01-03,ACME Trading,{word},19.99,paid in full\n", encoding=encoding)
    assert read_table(path).data["city"].to_list() == [word]


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("1,5;2,5", ("1,5", "2,5")),
        ("Smith, Ann;5,3", ("Smith, Ann", "5,3")),
        ("1,a|b,3", ("1", "a|b", "3")),
        ("7\t1,200", ("7", "1,200")),
        ("4,red; blue,2.5", ("4", "red; blue", "2.5")),
    ],
)
def test_two_marks_that_split_the_lines_equally_well(save, line, cells):
    assert read_table(save(f"{line}\n" * 9), ReadOptions(header=0)).data.row(0) == cells


def test_the_first_accent_may_come_late(save):
    path = save(CLEAN + BODY * 10_000 + "1,Zürich,2\n", encoding="cp1252")
    assert read_table(path).data["city"][-1] == "Zürich"


def test_options_override_guesses(save):
    path = save("Отчёт\nгород:1\nТверь:2\n", encoding="cp1251")
    table = read_table(path, ReadOptions(encoding="cp1251", separator=":", header=2))
    assert table.data.to_dicts() == [{"город": "Тверь", "1": "2"}]
    assert read_table(save(CLEAN), ReadOptions(header=0)).n_rows == 5


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        (BODY, ["column_1", "column_2", "column_3"], 4),
        ("Prices\n" + BODY, ["column_1", "column_2", "column_3"], 4),
        ("1,?,?\n" + "2,3,4\n5,1,2\n", ["column_1", "column_2", "column_3"], 3),
        ("1,oops,3\n2,3,7\n5,1,2\n", ["column_1", "column_2", "column_3"], 3),
        ("1,2,3\n4,5,6\n7,8,9\n", ["column_1", "column_2", "column_3"], 3),
        ("0,1\n1,1\n0,0\n1,1\n", ["column_1", "column_2"], 4),
        ("p,x,s\ne,x,y\ne,b,s\np,x,y\n", ["column_1", "column_2", "column_3"], 4),
        ("p,x,s,t\np,x,s,t\ne,b,s,t\np,x,y,f\n", ["column_1", "column_2", "column_3", "column_4"], 4),
        ("1,5;2,5\n3,1;4,4\n", ["column_1", "column_2"], 2),
        ("1,5 2,5\n3,1 4,4\n", ["column_1", "column_2"], 2),
        ("12 250\n31 440\n7 3\n", ["column_1", "column_2"], 3),
        ("colour,shape\nred,round\nblue,flat\n", ["colour", "shape"], 2),
        ("0,1,2\n0.5,0.1,0.7\n0.2,0.9,0.4\n", ["0", "1", "2"], 2),
        (",0,1\n0,0.1,0.7\n1,0.9,0.4\n", ["column_1", "0", "1"], 2),
        ("land,2019,2020\nChad,15,16\nPeru,32,35\n", ["land", "2019", "2020"], 2),
        ("land,1/22/20,1/23/20\nChad,15,16\nPeru,32,35\n", ["land", "1/22/20", "1/23/20"], 2),
        ("land,Jan 2024,Feb-24\nChad,15,16\nPeru,32,35\n", ["land", "Jan 2024", "Feb-24"], 2),
        ("400,402,404\n0.5,0.1,0.7\n0.2,0.9,0.4\n", ["400", "402", "404"], 2),
        ("a,a,,a_2\n1,2,3,4\n5,5,5,5\n", ["a", "a_3", "column_3", "a_2"], 2),
        (",value\n0,1.5\n1,2.5\n", ["column_1", "value"], 2),
        ("x,y\nfirst,1,2\nsecond,4,3\n", ["column_1", "x", "y"], 2),
        ("^a.*$,*\n1,2\n4,3\n", ["^a.*$_", "*_"], 2),
        ("x^2,y\n1,2\n", ["x^2", "y"], 1),
        ("unit price\n1,5\n2,25\n", ["unit price"], 2),
        ("full name\nAnn Lee\nBo Li\n", ["full name"], 2),
        ("start time\n2020-01-01 10:00\n2020-01-02 11:00\n", ["start time"], 2),
        ("comment\nIt was late, and it was cold\nAll of it was fine by me\nNo more of that please\n", ["comment"], 3),
        ("who,a,b\nAnn,ill,ill\nBo,1,2\nCy,ill,ill\nDi,3,4\nEd,5,2\nFe,4,1\n", ["who", "a", "b"], 6),
        ("city,a,b\nOslo,ERR,ERR\nRome,1,2\nOslo,3,4\nRome,5,2\n", ["city", "a", "b"], 4),
        ("Do you like it,Why\nI do not know yet,No\nIt is all very well,Price\n", ["Do you like it", "Why"], 2),
        ("5\n7\n6\n", ["column_1"], 3),
    ],
)
def test_header_and_columns(save, content, names, n_rows):
    table = read_table(save(content))
    assert (table.data.columns, table.n_rows) == (names, n_rows)


def test_a_given_header_keeps_its_repeats(save):
    assert read_table(save(CLEAN + CLEAN), ReadOptions(header=1)).n_rows == 9


def test_remarks_beside_the_table_are_kept_but_not_scored(save):
    table = read_table(save("a,b,,\n1,2,,VAT\n" + "3,4,,\n" * 9))
    assert table.data.row(0) == ("1", "2", None, "VAT")
    assert table.roles == {"column_3": "ignore", "column_4": "ignore"}
    assert read_table(save("a,b,\n" + "3,4,5\n" * 9)).roles == {}


def test_ragged_rows_lose_nothing(save):
    table = read_table(save(CLEAN + BODY + "5,Nice\n6,Paris,1,200\n"))
    assert table.data.rows()[-2:] == [("5", "Nice", None), ("6", "Paris", "1,200")]
    assert [str(note)[:11] for note in table.notes] == ["Found fewer", "Found more "]
    assert table.is_ragged.nonzero()[0].tolist() == [table.n_rows - 2, table.n_rows - 1]


def test_stray_quotes_swallow_no_rows(save):
    table = read_table(save(HEADER + '1,5" disk,2\n2,"open,3\n3,"A" team,4\n4,"a,\n""b""",5\n'))
    assert table.data["city"].to_list() == ['5" disk', '"open', '"A" team', 'a,\n"b"']


def test_cells_of_many_lines_do_not_confuse_the_guesses(save):
    letter = "Dear all,\n" + "a line; of text\n" * 900
    table = read_table(save("id,letter\n" + "".join(f'{number},"{letter}"\n' for number in range(20))))
    assert table.data["letter"].to_list() == [letter] * 20


def test_decimal_hint(save):
    assert [read_table(save(CLEAN.replace(",", mark))).decimal for mark in ",;\t"] == [".", ",", None]


def test_standard_input_can_be_read_again(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert read_table("-").data.rows() == split("-")[0].read().data.rows() == ROWS


cells = st.text(' \t\r\n",;a1é\ufeff', max_size=5)


@given(
    st.lists(st.tuples(st.just("x"), cells, cells), min_size=1, max_size=20),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_what_the_csv_module_writes(save, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([NAMES, *rows])
    table = read_table(save(text.getvalue()), ReadOptions(separator=separator, header=1, encoding="utf-8"))
    assert table.data.rows() == [tuple(cell or None for cell in row) for row in rows]


@given(
    st.text(' \r\n"",,a1é', max_size=200),
    st.sampled_from(", "),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    st.integers(1, 60),
)
def test_batches_and_parts_agree_on_any_text(save, text, separator, encoding, batch_bytes):
    path = save(f'"a"{separator}b\n1{separator}2\n{text}', encoding=encoding)
    options = ReadOptions(separator=separator, header=1, encoding=encoding)
    whole = read_table(path, options).data
    assert pl.concat(batch.data for batch in read_batches(path, options, batch_bytes)).equals(whole)
    assert pl.concat(part.read().data for part in split(path, options, batch_bytes)).equals(whole)


words = st.sampled_from(["", " ", "a", "b c", "0", "1", "2", "2020", "1.5", "?", "#", '"', "2020-01-02", "(kg)", "é"])


@given(st.lists(st.lists(words, max_size=5), max_size=8), st.sampled_from([",", ";", "\t", " "]))
def test_guessing_ends_in_a_table_or_a_clear_error(save, rows, separator):
    try:
        outcome = read_table(save("\n".join(map(separator.join, rows)))).n_rows
    except InputError as error:
        outcome = error
    # A cause other than the encoding would be a fault in our own parsing.
    assert outcome in range(1, len(rows) + 1) or isinstance(outcome.__cause__, UnicodeError | None)


@pytest.mark.parametrize("separator", [",", " "])
def test_comments_among_the_rows(save, separator):
    rows = [("#1", "2", "3"), ("#N/A", "5", "6")] * 5
    lines = ["a b c", *map(" ".join, rows)]
    lines = [line.replace(" ", separator) for line in lines]
    path = save("\n".join([*lines[:4], "# run 2", "#", *lines[4:]]))
    table = read_table(path)
    assert table.data.rows() == rows
    assert "Skipped lines of comments" in str(table.notes[-1])
    assert read_table(path, ReadOptions(header=1, separator=separator)).n_rows == 12


def test_a_row_may_start_like_a_comment(save):
    assert read_table(save("what,then,now\nsales,1,2\n# of staff,3,4\ncosts,5,6\n")).n_rows == 3


@pytest.mark.parametrize("guard", ['="{}"', '"=""{}"""'])
def test_cells_that_an_export_guards_from_spreadsheets(save, guard):
    rows = [("007", "1.5"), ("008", "2.5"), ("009", "")]
    text = "".join(",".join(map(guard.format, row)) + "\n" for row in rows)
    assert read_table(save(f"id,price\n{text}")).data.fill_null("").rows() == rows
