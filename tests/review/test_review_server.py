import shutil
import signal
from pathlib import Path

import polars as pl
import scipy.sparse as sp
from command import refusal, run, scored
from samples import with_cell, word_counts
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
    for path in ("/", "/state", "/results.csv", "/model.odga", "/corrected", "/cells.csv"):
        assert served.request("GET", path, "")[0] == served.request("GET", path, "token=%C3%A9")[0] == 403
    assert served.request("GET", "/state", Host=f"other.invalid:{served.parts.port}")[0] == 403
    for origin in ("null", "http://other.invalid", "http://127.0.0.1"):
        assert served.request("POST", "/steps/0/fine", Origin=origin)[0] == 403
    assert served.request("GET", "/steps/0/fine")[0] == 405
    assert served.request("POST", "/steps/7/fine")[0] == 409
    assert served.request("POST", "/steps/0/maybe")[0] == 404
    assert served.state()["judged"] == 0
    assert not Path("orders.csv.verdicts.csv").exists()
    assert "SECRET" not in str([served.state(), served.state(finding=0)])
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
    shutil.rmtree("kept")
    status, message = served.request("POST", "/steps/0/fine")
    assert (status, served.state()["judged"]) == (422, 0)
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


def test_a_second_review_of_the_same_file_is_refused(review):
    first = review("orders.csv")
    assert "Another review is adding to orders.csv.verdicts.csv" in refusal("review", "orders.csv", "--no-browser")
    Path("orders.csv.verdicts.csv").write_text("theirs")
    assert first.request("POST", "/steps/0/fine")[0] == 422
    assert Path("orders.csv.verdicts.csv").read_text() == "theirs"


def test_the_verdicts_file_goes_on_after_a_german_excel_has_saved_it(review):
    first, path = review("orders.csv"), Path("orders.csv.verdicts.csv")
    judged = [number(first.state()), number(first.act("outlier"))]
    first.act("fine")
    first.kill()
    sheet = pl.read_csv(path, try_parse_dates=True).with_columns(comment=pl.lit("geprüft"))
    german = {"separator": ";", "decimal_comma": True, "date_format": "%d.%m.%Y", "datetime_format": "%d.%m.%Y %H:%M"}
    path.write_bytes(sheet.write_csv(line_terminator="\r\n", **german).encode("cp1252"))
    second = review("orders.csv")
    judged.append(number(second.state()))
    second.act("fine")
    second.kill()
    assert pl.read_csv(path)["comment"].to_list() == ["geprüft", "geprüft", None]
    listed = (third := review("orders.csv")).state(finding=third.finding("Your verdicts"))["finding"]["rows"]["lines"]
    assert {line["row"]: line["accepted"] for line in listed} == dict(zip(judged, (1, 0, 0), strict=True))


def test_a_dismissed_kind_is_seen_whole_and_stays_dismissed_next_month(review, public_data):
    ledger = pl.read_csv(public_data / "files" / "payments.csv.gz", infer_schema=False)
    for month in ("01", "02"):
        ledger.filter(pl.col("Date").str.starts_with(f"2010-{month}")).write_csv(f"{month}.csv")
    run("detect", "01.csv", "--save", "model.odga")
    served = review("01.csv", "--model", "model.odga")
    at = served.finding("far above")
    found = served.state()["findings"][at]
    pages = [served.state(finding=at, rows_from=start)["finding"] for start in range(0, found["size"], 50)]
    assert len({line["row"] for page in pages for line in page["rows"]["lines"]}) == found["size"] > 50
    assert "of any VendorNum" in pages[0]["covers"]
    served.act("reject", finding=at)
    before, after = (
        scored("score", "model.odga", "02.csv", *more) for more in ([], ["--verdicts", "01.csv.verdicts.csv"])
    )
    reasons = odga.load("model.odga").diagnose(before.filter("is_outlier")[:, :4])
    is_such = pl.Series([diagnosis.pattern == found["title"] for diagnosis in reasons])
    assert after.filter(before["is_outlier"]).filter(is_such)["is_outlier"].mean() < 0.05
    is_credit = before["is_outlier"] & (before["Amount"].cast(pl.Float64) < 0)
    assert after.filter(is_credit)["is_outlier"].mean() == 1


def test_a_value_that_is_kept_as_fine_is_not_suspect_next_month(review):
    table = pl.read_csv("orders.csv")
    with_cell(table, 5, "weight", -999.0).write_csv("orders.csv")
    with_cell(table, 300, "weight", -999.0).write_csv("next.csv")
    served, rules = review("orders.csv", "--save", "model.odga"), Path("orders.csv.verdicts.rules.toml")
    served.act("allow", finding=served.finding("unknown"))
    served.act("undo")
    assert not rules.exists()
    served.act("allow", finding=served.finding("unknown"))
    served.request("POST", "/save")
    for arguments in (["detect", "next.csv", "--rules", rules], ["score", "model.odga", "next.csv"]):
        assert 300 not in pl.read_csv(run(*arguments, "--cells", "-").stdout_bytes)["row"]
    assert 300 in pl.read_csv(run("detect", "next.csv", "--cells", "-").stdout_bytes)["row"]


def test_a_saved_model_keeps_its_own_rules_beside_what_is_kept_as_fine(review):
    Path("rules.toml").write_text("[columns.weight]\nmin = 0\nblank = false\n[[rules]]\ncheck = 'total < 800'")
    with_cell(with_cell(pl.read_csv("orders.csv"), 5, "weight", -999.0), 6, "weight", None).write_csv("orders.csv")
    run("detect", "orders.csv", "--rules", "rules.toml", "--save", "old.odga")
    served = review("orders.csv", "--model", "old.odga", "--save", "new.odga")
    for rule in ("at least 0", "never blank"):
        served.act("allow", finding=served.finding(rule))
    served.request("POST", "/save")
    old, new = (
        {*pl.read_csv(run("score", model, "orders.csv", "--cells", "-").stdout_bytes).filter(kind="rule")["row"]}
        for model in ("old.odga", "new.odga")
    )
    assert {5, 6, 200} <= old
    assert new == old - {5}


def test_a_correction_outlasts_a_rule_that_no_longer_doubts_its_cell(review):
    Path("rules.toml").write_text("[columns.quantity]\nmax = 38")
    table = pl.read_csv("orders.csv")
    first, second, *_ = (table["quantity"] == 39).arg_true()
    served = review("orders.csv", "--rules", "rules.toml")
    served.act("allow", finding=served.finding("at most 38"))
    served.act("accept", finding=served.finding("at most 38"), of_row=first, typed="3")
    assert not pl.read_csv(served.request("GET", "/results.csv")[1])["is_outlier"][second]
    served.process.terminate()
    served.process.communicate()
    corrected = pl.read_csv(review("orders.csv", "--rules", "rules.toml").request("GET", "/corrected")[1])
    assert corrected.equals(with_cell(table, first, "quantity", 3))


def test_broken_rules_can_be_typed_over(review):
    Path("rules.toml").write_text("[columns.weight]\nmax = 99\n[[rules]]\nunique = ['total', 'quantity']\n")
    served = review("orders.csv", "--rules", "rules.toml")
    assert served.act("reject", finding=served.finding("the same total"))["judged"] == 0
    served.act("accept", finding=served.finding("at most 99"), of_row=17, typed="=9")
    corrected = pl.read_csv(served.request("GET", "/corrected")[1], infer_schema=False)
    assert (corrected != pl.read_csv("orders.csv", infer_schema=False)).sum_horizontal().gt(0).arg_true().to_list() == [
        17
    ]


def test_a_row_tells_of_its_duplicate(review):
    table = pl.read_csv("orders.csv")
    pl.concat([table, table[17]]).write_csv("orders.csv")
    served = review("orders.csv")
    assert served.state(row=17)["row"]["facts"][-1] == "duplicate of row 600"
    assert served.state(row=600)["row"]["facts"][-1] == "duplicate of row 17"


def test_refusals(review):
    run("detect", "orders.csv", "--save", "model.odga")
    assert "--ignore is for fitting" in refusal("review", "orders.csv", "--model", "model.odga", "--ignore", "note")
    assert "it is the input" in refusal("review", "orders.csv", "--save", "orders.csv")
    assert "both name" in refusal("review", "orders.csv", "--verdicts", "a.csv", "--save", "a.csv")
    assert "does not exist" in refusal("review", "absent.csv")
    assert "does not exist" in refusal("review", "orders.csv", "--verdicts", "absent.xlsx")


def test_a_breach_of_a_rule_comes_first(review):
    Path("rules.toml").write_text("""rules = [{check = '''"<b>id</b>" <> 'SECRET-0-000321' '''}]""")
    served = review("orders.csv", "--rules", "rules.toml")
    assert number(served.state()) == 321
    served.finding("against the rule")
