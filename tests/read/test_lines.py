"""Each row knows its line, lines are dropped only on evidence, and notes name them without quoting them."""

import csv
import gzip
import io

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from odga.errors import InputError
from odga.read import Note, NoteKind, ReadOptions, merged_notes, read_batches, read_table, split

HEADER = "name,email,kg,cm,age\n"
PEOPLE = [f"Person {n},p{n}@example.org,{60 + n % 9},{160 + n % 23},{20 + n % 40}\n" for n in range(200)]


def every_way(path, options=None, batch_bytes=500):
    options = options or ReadOptions()
    yield [read_table(path, options)]
    yield list(read_batches(path, options, batch_bytes))
    yield [part.read() for part in split(path, options, batch_bytes)]


def lines_of(tables):
    return np.concatenate([table.lines for table in tables]).tolist()


def noted(tables):
    return {note.kind: note.lines for note in merged_notes(table.notes for table in tables)}


@given(
    st.lists(st.sampled_from([[], ["a", "b"], ["a", "two\nlines"], ['"', "\n\n"]]), max_size=25),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([bytes, gzip.compress]),
    st.integers(1, 80),
)
def test_lines_are_those_of_an_editor(save, records, line_end, pack, batch_bytes):
    text, expected = io.StringIO(), []
    text.write("Title\n\nx,y\n")
    for record in [["a", "b"], *records]:
        expected += [text.getvalue().count("\n") + 1] * bool(record)
        csv.writer(text, lineterminator="\n").writerow(record)
    path = save(pack(text.getvalue().replace("\n", line_end).encode()))
    for tables in every_way(path, ReadOptions(header=3, separator=","), batch_bytes):
        assert lines_of(tables) == expected


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("t.jsonl", '{"a": 1}\n\n{"a":\n2}\n{"a": 3}', [1, 3, 5]),
        ("t.libsvm", "# note\n1 1:2\n\n0 2:1\n", [2, 4]),
        ("t.arff", "@relation r\n@attribute a real\n@data\n1\n% note\n2\n", [4, 6]),
    ],
)
def test_lines_of_other_text_formats(save, name, text, lines):
    assert read_table(save(text, name)).lines.tolist() == lines


def test_rows_of_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet("May")
        for address, row in {"B3": ["a", None, "b"], "B4": [1, None, 2], "B6": [3, None, 5]}.items():
            sheet.write_row(address, row)
    table = read_table(tmp_path / "t.xlsx")
    assert (table.lines.tolist(), table.line_noun, table.sheet) == ([4, 6], "sheet row", ("May", (1, 3), [4, 6]))


@pytest.mark.parametrize(
    "cells", ["pending,pending,pending", "n.k.,later,refused", "M,M,T", "(pending),(pending),(pending)"]
)
@pytest.mark.parametrize("header", [HEADER, HEADER.removeprefix("name")])
def test_a_first_row_of_words_is_data(save, header, cells):
    assert read_table(save(f"{header}Ann,ann@example.org,{cells}\n{''.join(PEOPLE)}")).lines[0] == 2


@pytest.mark.parametrize(
    "units", [",,kg,cm,years", "-,-,[stone],[hands],", "text,text,float,float,int", "unit,,kg,m/s,"]
)
def test_a_line_of_units_is_named(save, units):
    table = read_table(save(f"{HEADER}{units}\n{''.join(PEOPLE)}"))
    assert (table.lines[0], noted([table])) == (3, {NoteKind.LEGENDS: (2,)})


def test_a_total_must_be_the_sum_of_all_batches(save):
    kg = sum(60 + n % 9 for n in range(200))
    for name, total, n_rows, kind in [("a", kg, 200, NoteKind.FOOTER), ("b", 9999, 201, NoteKind.DOUBTFUL_FOOTER)]:
        for tables in every_way(save(f"{HEADER}{''.join(PEOPLE)}Total,,{total},,\n", f"{name}.csv")):
            assert (len(lines_of(tables)), noted(tables)) == (n_rows, {kind: (202,)})


def test_subtotals_across_batches_and_a_firm_called_total_among_them(save):
    group = "".join(f"Shop {n},food,{n}\n" for n in range(1, 31))
    text = "firm,kind,units\n" + f"{group}Subtotal,,465\n" * 2 + f"{group}Total,,9999\nSubtotal,,10464\nTotal,,11394\n"
    for tables in every_way(save(text), batch_bytes=200):
        assert noted(tables)[NoteKind.SUBTOTALS] == (32, 63, 95, 96)
        assert lines_of(tables)[-1] == 94


def test_two_stray_quotes_are_named_by_line(save):
    rows = [*PEOPLE[:9], '"' + PEOPLE[9], *PEOPLE[10:109], PEOPLE[109].replace(",", '",', 1), *PEOPLE[110:]]
    path = save(HEADER + "".join(rows))
    for read in (read_table, lambda path: list(read_batches(path, batch_bytes=500))):
        with pytest.raises(InputError, match=r"quote on line 11 .* line 111"):
            read(path)
    assert noted([read_table(path, ReadOptions(header=1))]) == {NoteKind.SWALLOWED_ROWS: (11,)}


def test_a_short_doubtful_quote_stops_the_run_only_if_it_may_hold_ignored_cells(save):
    path = save('name,remark\nAnn,fine\nBo,"late\nCy,early"\nDi,fine\n')
    assert noted([read_table(path)]) == {NoteKind.SWALLOWED_ROWS: (3,)}
    with pytest.raises(InputError, match="quote on line 3"):
        read_table(path, ReadOptions(ignored=("name",)))


def test_no_note_quotes_a_line(save):
    secret = "Secret Name"
    rows = (
        f"{PEOPLE[0]}# {secret}\n{secret},Jr,a@b.c,1,2,3\n{''.join(PEOPLE)}{secret}\nTotal {secret},,1,,\nBy: {secret}"
    )
    table = read_table(save(f"Report for {secret}\n{HEADER},,({secret}),,\n{rows}"))
    assert len(table.notes) == 7
    assert "Secret" not in repr(table.notes) + " ".join(note.sentence(table.data.columns) for note in table.notes)


@pytest.mark.parametrize("row", ["Doe, Jo,jo@example.org,70,170,30", "Doe,jo@example.org,70,5,170,30,5", "70,Doe"])
def test_a_ragged_row_keeps_ignored_cells_in_ignored_columns(save, row):
    frame = read_table(save(f"{HEADER}{''.join(PEOPLE)}{row}\n"), ReadOptions(ignored=("Name", "email"))).data
    assert (frame[-1, 0].rstrip(","), *frame.row(-1)[1:]) == (row, None, None, None, None)


def test_a_short_list_of_json_keeps_ignored_cells_in_ignored_columns(save):
    rows = ['["kg", "name", "cm"]', *(f'[7{row}, "Ann", 17{row}]' for row in range(9)), '["Doe", 170]']
    table = read_table(save("\n".join(rows)), ReadOptions(format="jsonl", ignored=("name",)))
    assert (table.data.row(-1), noted([table])) == ((None, "Doe,170,", None), {NoteKind.SHORT_ROWS: (11,)})


def test_blanks_that_a_file_leaves_out_make_no_short_rows(save):
    table = read_table(save("kg,name,remark\n" + "70,Ann\n71,Bo,late\n" * 9), ReadOptions(ignored=("remark",)))
    assert (table.data.row(0), table.notes) == (("70", "Ann", None), ())


def test_a_note_lists_lines_in_runs():
    lines = (2, 3, 5, 6, 7, *range(10, 100, 3))
    assert "on lines 2, 3, 5 to 7, 10, 13, 16, 19, 22, 25, 28, 31, 34, 37 and 20 more;" in str(
        Note(NoteKind.COMMENTS, count=len(lines), lines=lines)
    )
