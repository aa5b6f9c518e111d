import uuid
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from odga.encode.schema import Schema
from odga.errors import InputError

rng = np.random.default_rng(0)
N = 400
DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(N)]


def pick(*values):
    return rng.choice(values, N).tolist()


CASES = {
    "serial": ("x", np.arange(N) + 1000, "identifier"),
    "short serial": ("x", np.arange(6), "identifier"),
    "shuffled serial": ("x", rng.permutation(N), "identifier"),
    "sample of a serial": ("x", rng.choice(10**7, 20_000, replace=False), "identifier"),
    "restarting serial": ("序号", np.arange(N) % 50, "identifier"),
    "named key": ("customerID", rng.integers(10**8, size=N), "identifier"),
    "invoice number": ("Invoice No.", rng.integers(10**6, size=N), "identifier"),
    "key beyond floats": ("x", 10**18 + np.arange(N), "identifier"),
    "padded key": ("x", [f"{n:07}" for n in rng.integers(10**6, size=N)], "identifier"),
    "uuid": ("x", [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(N)], "identifier"),
    "e-mail": ("x", [f"u{n % 300}@example.org" for n in range(N)], "identifier"),
    "long name": ("Full name", [f"Given{n} Middle Family{n}" for n in range(N)], "identifier"),
    "distinct floats": ("x", np.sort(rng.normal(size=N)), "number"),
    "sorted distinct integers": ("x", np.unique(rng.integers(100_000, 900_000, N)), "number"),
    "dense distinct salaries": ("salary", rng.choice(5000, N, replace=False) + 30_000, "number"),
    "ages": ("x", rng.integers(18, 90, N), "number"),
    "page number": ("page_number", rng.integers(30, size=N), "number"),
    "count of the word no": ("no", rng.integers(3, size=N), "number"),
    "zeros and ones": ("x", pick(0, 1), "number"),
    "stray word": ("x", ["1.5", "2", "oops", "4"], "number"),
    "unit": ("x", [f"{n} kg" for n in rng.integers(90, size=N)], "number"),
    "open-ended scale": ("x", pick("2", "3", "4", "5more"), "category"),
    "repeated key": ("store_id", rng.integers(9, size=N), "category"),
    "padded code": ("x", pick("00123", "04567", "90210"), "category"),
    "many levels": ("x", [f"town {n}" for n in rng.integers(3000, size=5000)], "category"),
    "long levels": ("x", pick("sent by the post", "picked up in store"), "category"),
    "sex": ("x", pick("F", "M"), "category"),
    "letter codes": ("x", pick("f", "n"), "category"),
    "third answer": ("x", pick("yes", "no", "maybe"), "category"),
    "flags": ("x", pick(True, False), "boolean"),
    "yes and no": ("x", pick("Yes", "NO", " y", ""), "boolean"),
    "days": ("x", DAYS, "date"),
    "compact days": ("x", [int(f"{day:%Y%m%d}") for day in DAYS], "date"),
    "spreadsheet moments": ("timestamp", np.linspace(45_000, 45_400, N), "date"),
    "any currency": ("paid", [f"RM {amount:,.2f}" for amount in np.linspace(-50, 4000, N)], "number"),
    "letters before a serial number": ("paid", [f"RM{1000 + number}" for number in range(N)], "identifier"),
    "months": ("period", [f"{1 + number % 12:02}/2024" for number in range(N)], "date"),
    "unix time": ("created_at", rng.integers(1.6e9, 1.7e9, N), "date"),
    "spreadsheet days": ("Order date", np.arange(N) + 45_000, "date"),
    "sentences": ("x", [" ".join(rng.choice(list("abcdefgh"), 6)) for _ in range(N)], "text"),
    "chinese": ("x", ["".join(rng.choice(list("天气很好今日下雨"), 12)) for _ in range(N)], "text"),
    "one number": ("x", [7.5] * N, "constant"),
    "one level": ("x", pick("red", "RED "), "constant"),
    "one number and gaps": ("x", [7.5, None, 7.5], "number"),
    "nothing": ("x", pick("", "?", "NA"), "empty"),
    "unit on some cells": ("x", [f"{60 + n}.5{' kg' * (n % 3 > 0)}" for n in range(30)], "number"),
    "thousands of dollars": ("x", [f"${40 + n}k" for n in range(30)], "number"),
    "few values and a detection limit": ("x", [f"{n}.5" if n % 4 else "<0.5" for n in range(16)], "number"),
    "customer numbers": ("Customer", rng.integers(10_000, 10_050, N), "category"),
    "account numbers": ("Account No.", pick(4000, 4010, 6200), "category"),
    "employee numbers": ("Employee", rng.integers(100_000, 999_999, N), "identifier"),
    "count of the word customer": ("customer", rng.integers(4, size=N), "number"),
    "unix time to the second": ("created", np.sort(rng.integers(1.6e9, 1.7e9, N)) * 1000, "date"),
    "count of things updated": ("rows updated", rng.integers(20_000, 70_000, N), "number"),
    "serial with gaps": ("seq", rng.integers(1, 200, N).cumsum(), "identifier"),
    "voucher numbers": ("Belegnr", rng.integers(1, 200, N).cumsum(), "identifier"),
    "document numbers": ("docno", rng.integers(1, 200, N).cumsum(), "identifier"),
    "years": ("x", np.arange(1909, 2019), "number"),
    "rising measurement with a wild value": ("x", np.append(rng.integers(1, 4, N).cumsum(), 9_999_999), "number"),
    "meter readings": ("x", 5000 + np.resize([5, 8, 6, 9, 7, 4, 7], N).cumsum(), "number"),
    "padded measurement with a wild value": ("x", [f"{n:08}" for n in [*rng.integers(9e4, size=N), 10**7]], "number"),
    "keys of many lengths": ("x", (rng.uniform(1, 10, N) * 10.0 ** rng.choice([3, 5, 9], N)).astype(int), "identifier"),
    "sizes of many lengths": ("x", rng.lognormal(12, 4, N).astype(int), "number"),
    "measurement in two units": ("x", (rng.normal(5e4, 9e3, N) * pick(1, 1024)).astype(int), "number"),
    "numbers among codes": ("x", [f"{n}J{n % 9}" if n % 4 == 0 else str(n) for n in range(0, 7 * N, 7)], "identifier"),
    "credit notes": ("x", [f"{'C' * (n % 30 == 0)}{536_000 + n // 4}" for n in range(N)], "category"),
    "diagnoses": ("x", [f"V{10 + n % 70}" if n % 30 == 0 else f"{250 + n % 97 / 4}" for n in range(N)], "category"),
    "ages with typing errors": ("x", [f"{n % 9}{'xOl'[n % 3] if n < 30 else n % 7}" for n in range(N)], "number"),
    "repeated numbered thing": ("provider_number", rng.integers(10_000, 10_050, N), "category"),
    "age bands": ("x", pick("18-24", "25-34", "65+"), "category"),
    "ratings with errors": ("x", pick("1", "2", "3", "4", "ERROR"), "number"),
    "count of customers": ("Customers", rng.integers(100, 300, N), "number"),
}


@pytest.mark.parametrize("case", CASES)
def test_role_is_the_same_typed_or_as_text(case):
    name, cells, role = CASES[case]
    frame = pl.DataFrame({name: cells}).with_columns(other=pl.int_range(pl.len()) / 7)  # Else codes would be scored.
    assert Schema.infer(frame).roles[name] == Schema.infer(frame.cast(pl.String)).roles[name] == role


@pytest.mark.parametrize(
    ("path", "options", "identifiers"),
    [
        ("paper/breast-cancer-wisconsin.data", {"has_header": False}, ["column_1"]),
        ("paper/ionosphere.data", {"has_header": False}, []),
        ("paper/lymphography.data", {}, []),
        ("paper/parkinsons.data", {}, ["name"]),
        ("files/moment_gbk.csv", {}, ["序号"]),
    ],
)
def test_identifiers_in_public_files(public_data, path, options, identifiers):
    frame = pl.read_csv((public_data / path).read_text("gbk").encode(), infer_schema=False, **options)
    if options:
        frame.columns = [f"column_{n + 1}" for n in range(frame.width)]
    assert [name for name, role in Schema.infer(frame).roles.items() if role == "identifier"] == identifiers


def test_the_user_overrules():
    frame = pl.DataFrame({"id": range(8), "Grade": [1, 2] * 4, "label": ["a", "b"] * 4})
    schema = Schema.infer(frame, {"id": "number", "grade": "category", "label": "ignore"})
    assert schema.roles == {"id": "number", "Grade": "category", "label": "ignore"}
    assert [column.labels for column in schema.columns] == [("id",), ("1", "2", "any other value", "missing")]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"color": "text"}, 'no column "color". Did you mean "colour"'),
        ({"colour": "categorical"}, 'Did you mean "category"'),
        ({"colour": "number"}, '"colour" cannot be a number: it holds values like "red"'),
        ({"colour": "date"}, "cannot be a date"),
    ],
)
def test_impossible_roles_are_refused(roles, message):
    with pytest.raises(InputError, match=message):
        Schema.infer(pl.DataFrame({"colour": ["red", "blue"]}), roles)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,200.50 CR", "80.00 DR", "$5.25Dr", "7"], [1200.5, -80, -5.25, 7]),
        (["$45k", "$60k", "$7.5k"], [45, 60, 7.5]),
        (["1 kg", "2", "3kg", "4 kg", "5", "6 KG", "7 kg"], [1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_amounts_with_a_suffix(cells, values):
    frame = pl.DataFrame({"amount": cells})
    assert Schema.infer(frame).features(frame).ravel().tolist() == values


def test_groups_and_times_keep_their_role_and_are_read_by_their_cells():
    frame = pl.DataFrame({"shop": pick(1, 2, 3), "buyer": np.arange(N) // 2, "year": np.arange(N) + 1600, "on": DAYS})
    given = {"shop": "group", "buyer": "group", "year": "time", "on": "time"}
    schema = Schema.from_json(Schema.infer(frame, given).to_json())
    assert schema.roles == given
    assert [(c.name, c.role) for c in schema.columns] == [("shop", "category"), ("year", "number"), ("on", "date")]


def test_a_ledgers_invoice_numbers_are_keys_under_any_name(public_data):
    invoices = pl.read_csv(public_data / "files/payments.csv.gz", infer_schema=False)["InvNum"].alias("x")
    for cells in (invoices, invoices.filter(invoices.str.contains(r"^\d+$"))):
        frame = cells.to_frame().with_columns(other=pl.int_range(pl.len()) / 7)
        assert Schema.infer(frame.gather_every(10)).roles["x"] == "identifier"


def test_lists_of_answers_are_no_decimal_numbers():
    answers = ["1", "2,5", "3", "1,4", "7", "2,11"] * 20 + ["1,4,6", "2,6,8", "4,7,11", "5,7,9", "3,5,9,12"]
    roles = Schema.infer(pl.DataFrame({"chosen": answers, "kg": [*answers[:120], "1,4,6", *answers[:4]]})).roles
    assert roles == {"chosen": "category", "kg": "number"}
