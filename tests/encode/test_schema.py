import json
import pickle
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array, issparse

from odga.encode.layout import Kind
from odga.encode.roles import ROLES
from odga.encode.schema import Schema
from odga.errors import InputError
from odga.parsing import Spelling


def dense(features):
    return features.toarray() if issparse(features) else features


def column_of(cells, **spelling):
    frame = pl.DataFrame({"x": cells})
    return Schema.infer(frame, spelling=Spelling(**spelling)).features(frame)[:, 0].tolist()


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 600
    return pl.DataFrame(
        {
            "key": [f"secret{row}" for row in range(n)],
            "Price (EUR)": pl.Series(rng.normal(size=n)).scatter([3, 4], [None, np.inf]),
            "paid": rng.random(n) < 0.5,
            "day": [date(2024, 1, 1) + timedelta(int(day)) for day in rng.integers(300, size=n)],
            "store_id": rng.integers(150, size=n).astype(float),
            "note": [" ".join(f"w{word}" for word in rng.integers(40, size=6)) for _ in range(n)],
        }
    )


@pytest.fixture(scope="module")
def schema(table):
    return Schema.infer(table)


def test_layout_describes_the_features(table, schema):
    features = schema.features(table)
    assert isinstance(features, csr_array)
    assert features.has_canonical_format
    assert list(schema.roles.values()) == ["identifier", "number", "boolean", "date", "category", "text"]
    assert np.bincount(schema.layout.column).tolist() == [len(column.labels) for column in schema.columns]
    assert (features[:, schema.layout.kind == Kind.LEVEL].sum(axis=1) == 1).all()
    assert (features[:, schema.layout.kind == Kind.WORD].sum(axis=1) == 6).all()
    assert_array_equal(dense(features)[:, 0], table["Price (EUR)"])


def test_features_ignore_types_batches_and_column_order(table, schema):
    expected = dense(schema.features(table))
    text = table.cast(pl.String)
    assert Schema.infer(text).layout.kind.tolist() == schema.layout.kind.tolist()
    assert Schema.infer(table.reverse()) == schema
    assert_array_equal(dense(schema.features(text)), expected)
    assert_array_equal(dense(Schema.infer(text).features(table)), expected)
    other = text.drop("key").select(pl.lit(1).alias("extra"), *text.columns[:0:-1]).rename({"day": " DAY"})
    for rows in (slice(0, 0), slice(3, 4), slice(100, 300)):
        assert_array_equal(dense(schema.features(other[rows])), expected[rows])


def test_a_numeric_table_gives_its_matrix():
    X = np.random.default_rng(0).normal(size=(300, 2000))
    X[0, :3], X[:, 5] = [np.nan, np.inf, -np.inf], 2
    for frame in (pl.DataFrame(X), pl.DataFrame(X).cast(pl.String)):
        assert_array_equal(Schema.infer(frame).features(frame), X)


def test_a_missing_column_is_named(table, schema):
    with pytest.raises(InputError, match=r'no column "Price \(EUR\)".*Did you mean "Price EUR"'):
        schema.features(table.rename({"Price (EUR)": "Price EUR"}))


def test_levels_then_other_then_missing():
    schema = Schema.infer(pl.DataFrame({"x": ["Red", "Red", " red", "blue", "blue", "green", None]}))
    assert schema.columns[0].labels == ("blue", "Red", "any other value", "missing")
    features = schema.features(pl.DataFrame({"x": ["RED", "green", "pink", "n/a"]}))
    assert features.argmax(axis=1).tolist() == [1, 2, 2, 3]


def test_words_and_character_pairs():
    schema = Schema.infer(pl.DataFrame({"x": ["Late, late 下雨天", "late下雨天 once once"]}), {"x": "text"})
    assert schema.columns[0].labels == ("late", "下雨", "雨天", "other words")
    features = schema.features(pl.DataFrame({"x": ["LATE late once 下雨了", None, "n/a"]}))
    assert features.tolist() == [[2, 1, 0, 2], [0] * 4, [0] * 4]


def test_constant_columns_notice_another_value():
    schema = Schema.infer(pl.DataFrame({"a": [1, 1], "b": ["x", "x"], "c": ["no", "no"]}))
    assert set(schema.roles.values()) == {"constant"}
    assert schema.features(pl.DataFrame({"a": [2], "b": ["y"], "c": ["yes"]})).tolist() == [[2, 0, 1, 0, 1]]


def test_strays_and_gaps_are_marked():
    assert_array_equal(column_of(["1", "2.5", "oops", "#N/A", "-inf"]), [1, 2.5, np.inf, np.nan, -np.inf])
    assert_array_equal(column_of(["1970-01-02", "3 Jan 1970 12:00", "soon", ""]), [1, 2.5, np.inf, np.nan])
    assert column_of([f"{n} kg" for n in [5, 7] * 5] + ["500 g"])[-3:] == [5, 7, np.inf]


def test_the_decimal_mark_comes_from_the_user_then_the_cells_then_the_reader():
    assert column_of(["1.234", "2,5"], decimal=".") == [1.234, 2.5]
    assert column_of(["1.234", "2,5"], decimal_hint=".") == [1234, 2.5]
    assert column_of(["1.234", "2"], decimal_hint=",") == [1234, 2]
    assert column_of([1.234, 2.0], decimal=",") == [1.234, 2]
    frame = pl.DataFrame({"a": ["1.234", "2"], "b": ["0,5", "1"], "day": ["1.2.2024", "v1.5"]})
    assert Schema.infer(frame, spelling=Spelling(decimal_hint=".")).features(frame)[0, 0] == 1234


def test_ambiguity_is_refused_only_where_it_matters():
    with pytest.raises(InputError, match=r'"x".*"1,234".*--decimal'):
        column_of(["1,234", "999"])
    assert column_of(["1,234", "2,500", "0"]) == [1234, 2500, 0]


def test_respelled_follows_the_new_file_where_it_shows_its_spelling():
    schema = Schema.infer(pl.DataFrame({"x": ["1.5", "2"], "day": ["1/31/1970", "1/2/1970"]}))
    german = pl.DataFrame({"x": ["1.234", "2,5"], "day": ["2/1/1970", "31/1/1970"]})
    assert schema.respelled(german, Spelling()).features(german).tolist() == [[1234, 1], [2.5, 30]]
    assert schema.respelled(german.head(1), Spelling()) == schema
    told = schema.respelled(german.head(1), Spelling(",", "dmy"))
    assert told.features(german.head(1)).tolist() == [[1234, 1]]


def test_values_are_shown_as_a_user_reads_them():
    frame = pl.DataFrame({"n": ["1", "5"], "b": ["Yes", "No"], "d": ["2015-03-01", None], "t": ["9:30", "10:00"]})
    number, boolean, day, clock = Schema.infer(frame).columns
    assert list(map(number.show, [41.0, 0.0032, 12345678.0, np.nan])) == ["41", "0.0032", "12345678", "missing"]
    assert [boolean.show(0.9), boolean.show(0), day.show(16495), clock.show(34200)] == [
        *("Yes", "No", "2015-03-01", "9:30")
    ]


def test_json_and_pickle_keep_all_but_the_identifiers(schema):
    text = json.dumps(schema.to_json())
    assert Schema.from_json(json.loads(text)) == pickle.loads(pickle.dumps(schema)) == schema
    assert "secret" not in text


@pytest.mark.parametrize(
    "change",
    [
        {"role": "x"},
        {"role": []},
        {"name": 1},
        {"values": "ab"},
        {"values": [1, 2]},
        {"values": []},
        {"decimal": ";"},
        {"unit": None},
        {"clock": 1},
        {"date_order": "ymd"},
        {"more": 1},
    ],
)
def test_damaged_json_is_refused(schema, change):
    data = schema.to_json()
    data["columns"][1] |= change
    for damaged in (data, None, {}, {"roles": [], "columns": [1]}, schema.to_json() | {"roles": []}):
        with pytest.raises(InputError, match="damaged"):
            Schema.from_json(damaged)


CELLS = [
    st.floats(),
    st.integers(-(2**63), 2**63 - 1),
    st.booleans(),
    st.datetimes(),
    st.text(max_size=8),
    st.sampled_from(
        ["1,234", "1.5", "2", "007", "inf", "1e999", "yes", "n", "?", "5 kg", "1:30", "2024-01-02", "a b c"]
    ),
]


@given(st.data(), st.integers(0, 12), st.dictionaries(st.sampled_from(["id", "date"]), st.sampled_from(ROLES)))
def test_any_table_gives_features_or_a_clear_error(data, n, roles):
    columns = st.sampled_from(CELLS).flatmap(lambda cell: st.lists(cell | st.none(), min_size=n, max_size=n))
    frame = pl.DataFrame({name: data.draw(columns) for name in ("id", "date", "^.*$", "")})
    try:
        schema = Schema.infer(frame, roles)
    except InputError:
        return
    features = dense(schema.features(frame))
    assert features.shape == (n, len(schema.layout.kind))
    assert_array_equal(dense(Schema.from_json(schema.to_json()).features(frame.tail(1))), features[-1:])
    assert schema.respelled(frame, Spelling()).roles == schema.roles
