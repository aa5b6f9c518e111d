import signal
from pathlib import Path

import polars as pl
import scipy.sparse as sp
from command import refusal, run, scored
from samples import word_counts
from starlette.requests import Request

import odga
from odga.review.access import Access


def number(state):
    return int(state["row"]["title"].removeprefix("Row ").replace(",", ""))


def test_a_killed_run_loses_nothing_and_the_next_goes_on(review):
    first = review("orders.csv")
    judged = [number(first.state()), number(first.act("outlier"))]
    before = first.act("fine")
    first.kill()
    second = review("orders.csv", "--save", "model.odga")
    after = second.state()
    assert (after["judged"], after["real"], after["recent"]) == (2, 1, [True, False])
    assert (number(after), after["row"]["facts"]) == (number(before), before["row"]["facts"])
    second.process.send_signal(signal.SIGINT)
    assert "with 2 verdicts" in second.process.communicate()[1]
    assert second.process.returncode == 0
    assert odga.load("model.odga").predict(pl.read_csv("orders.csv")[judged]).tolist() == [-1, 1]
    flags = scored("detect", "orders.csv", "--verdicts", "orders.csv.verdicts.csv")["is_outlier"]
    assert flags[judged].to_list() == [True, False]


def test_only_its_own_page_is_served(review):
    served = review("orders.csv", "--ignore", "<b>id</b>")
    assert served.parts.hostname == "127.0.0.1"
    for path in ("/", "/state", "/results.csv", "/model.odga"):
        assert served.request("GET", path, "")[0] == served.request("GET", path, "token=%C3%A9")[0] == 403
    assert served.request("GET", "/state", Host=f"other.invalid:{served.parts.port}")[0] == 403
    for origin in ("null", "http://other.invalid", "http://127.0.0.1"):
        assert served.request("POST", "/steps/0/fine", Origin=origin)[0] == 403
    assert served.request("GET", "/steps/0/fine")[0] == 405
    assert served.request("POST", "/steps/7/fine")[0] == 409
    assert served.request("POST", "/steps/0/maybe")[0] == 404
    assert served.state()["judged"] == 0
    assert not Path("orders.csv.verdicts.csv").exists()
    assert b"SECRET" not in served.request("GET", "/state")[1]
    served.act("fine")
    assert "SECRET" not in Path("orders.csv.verdicts.csv").read_text()
    assert "Cannot use port" in refusal("review", "orders.csv", "--port", served.parts.port)


def test_the_browsers_ticket_works_once():
    access = Access(8000)
    query = access.address_for_one_visit().partition("?")[2].encode()
    request = Request({"type": "http", "query_string": query, "headers": [(b"host", b"127.0.0.1:8000")]})
    assert access.turn_away(request).headers["location"] == access.address
    assert access.turn_away(request).status_code == 403


def test_a_verdict_that_cannot_be_written_is_not_taken(review):
    Path("kept").mkdir()
    served = review("orders.csv", "--verdicts", "kept/mine.csv")
    Path("kept").rmdir()
    status, message = served.request("POST", "/steps/0/fine")
    assert (status, served.state()["judged"]) == (507, 0)
    assert b"kept/mine.csv" in message


def test_the_users_own_sheet_is_only_read(review):
    output = scored("detect", "orders.csv", "--save", "model.odga")
    output.with_columns(verdict=pl.when(pl.col("outlier_rank") == 1).then(pl.lit("yes"))).write_csv("sheet.csv")
    content = Path("sheet.csv").read_bytes()
    assert review("orders.csv", "--model", "model.odga", "--verdicts", "sheet.csv").act("fine")["judged"] == 2
    assert Path("sheet.csv").read_bytes() == content
    assert pl.read_csv("orders.csv.verdicts.csv")["verdict"].to_list() == ["fine"]


def test_a_sparse_matrix_larger_than_the_queue(review):
    sp.save_npz("words.npz", word_counts(11_000, length=8))
    first = review("words.npz", "--verdicts", "mine.csv")
    row = number(first.state())
    first.act("fine")
    first.kill()
    assert pl.read_csv("mine.csv").select("row", "outlier_rank").row(0) == (row, 1)
    assert review("words.npz", "--verdicts", "mine.csv").act("outlier")["recent"] == [False, True]


def test_refusals(review):
    run("detect", "orders.csv", "--save", "model.odga")
    assert "--ignore is for fitting" in refusal("review", "orders.csv", "--model", "model.odga", "--ignore", "note")
    assert "it is the input" in refusal("review", "orders.csv", "--save", "orders.csv")
    assert "both name" in refusal("review", "orders.csv", "--verdicts", "a.csv", "--save", "a.csv")
    assert "does not exist" in refusal("review", "absent.csv")
    assert "does not exist" in refusal("review", "orders.csv", "--verdicts", "absent.xlsx")
