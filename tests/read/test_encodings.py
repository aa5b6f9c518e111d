import gzip

import pytest

from odga.errors import InputError
from odga.read import ReadOptions, read_batches, read_table

WORDS = {
    "cp1251": ["Москва", "Казань", "Самара"],
    "shift_jis": ["東京", "大阪", "名古屋", "さいたま"],
    "big5": ["台北", "高雄", "新竹"],
    "euc_kr": ["서울", "부산", "대구"],
    "gbk": ["Shop武汉", *["Leeds"] * 40],
    "cp1252": ["Café", "£12", "Größe", "ÄÖÜ", "Conceição"],
    "utf-16-le": ["きょうはいいてんきですね"],
    "utf-16-be": ["Zürich"],
}


def table_of(words, n_rows=40):
    return "city,sales\n" + "".join(f"{words[row % len(words)]},{row % 7}.5\n" for row in range(n_rows))


@pytest.mark.parametrize("encoding", WORDS)
def test_a_few_words_tell_the_encoding(save, encoding):
    words = WORDS[encoding]
    assert set(read_table(save(table_of(words), encoding=encoding)).data["city"]) == set(words)


def test_a_guess_shows_a_cell_only_from_a_column_that_may_be_quoted(save):
    (note,) = read_table(save(table_of(["Köln"]), encoding="cp1252")).notes
    assert '"Köln"' in note.sentence(["city"])
    assert "--encoding" in str(note)
    assert "Köln" not in str(note) + repr(note) + note.sentence(["sales"])


def test_bytes_that_cannot_decide(save):
    path = save(table_of(["ЪЫЬЭ"]), encoding="cp1251")
    with pytest.raises(InputError, match=r"too few words.*Give its --encoding"):
        read_table(path)
    assert read_table(path, ReadOptions(encoding="cp1251")).data["city"][1] == "ЪЫЬЭ"


@pytest.mark.parametrize("n_rows", [5, 30_000])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_one_bad_byte_in_utf8_is_named_by_line(save, n_rows, pack):
    path = save(pack(table_of(["Zürich", "Bern"], n_rows).encode() + b"Gen\xe8ve,1\nBern,2\n"))
    with pytest.raises(InputError, match=f"line {n_rows + 2} that is not utf-8.*--encoding"):
        list(read_batches(path, batch_bytes=100_000))


def test_replacement_characters_are_sound_utf8(save):
    assert read_table(save(table_of(["St\ufffd\ufffdber"]))).data["city"][0] == "St\ufffd\ufffdber"
