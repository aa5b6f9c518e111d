import datetime as dt
import os
import pickle
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import traceback
from contextlib import closing
from decimal import Decimal
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

import adbc_driver_postgresql.dbapi as adbc
import polars as pl
import pytest
from click.testing import CliRunner
from command import refusal, start

from odga.cli import main
from odga.errors import InputError
from odga.read import ReadOptions, check_readable, read_batches, read_table, shown_name, split
from odga.read.sqlite import file_uri

PASSWORD = "s3cr@t/pass?word"
FRAGMENTS = ("s3cr", "t/pass", "pass?", "pass%3F")


def select(database, query):
    return read_table(database, ReadOptions(query=query)).data


def make_sqlite(path, script, rows=()):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(script)
        for row in rows:
            database.execute(f"insert into orders values ({', '.join('?' * len(row))})", row)
    return path


def test_the_only_table_needs_no_query(tmp_path):
    rows = [(1, 1234567.891, "007", None), (2, "unknown", None, b"\1")]
    path = make_sqlite(tmp_path / "my shop#1.db", "create table orders (id, price, code text, raw)", rows)
    table = read_table(path)
    assert table.data.rows() == [(1, "1234567.891", "007", None), (2, "unknown", None, b"\1")]
    assert select(path, "select id, id from orders where id > 1;").to_dicts() == [{"id": 2, "id_2": 2}]


def test_sqlite_types_may_change_between_batches(tmp_path):
    rows = [(None, 1)] * 300 + [(1.5, 2.5)]
    path = make_sqlite(tmp_path / "shop.sqlite", "create table orders (late, widening)", rows)
    parts = pickle.loads(pickle.dumps(split(path, batch_bytes=2000)))
    assert len(parts) > 1
    assert pl.concat((part.read().data for part in parts), how="vertical_relaxed").rows() == rows


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (None, '"orders", "staff".*--query'),
        (" ", "--query is empty"),
        ("select * from order_lines", "no such table"),
        ("select * from staff", "no rows for this --query"),
        ("delete from orders returning *", "readonly"),
        ("select 1; drop table orders", "one statement"),
    ],
)
def test_sqlite_refusals_leave_the_file_alone(tmp_path, query, cause):
    path = make_sqlite(tmp_path / "shop.sqlite", "create table orders (n); create table staff (n)", [(1,)])
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        select(path, query)
    assert path.read_bytes() == before


def test_a_file_in_wal_mode_is_read_whole_and_gets_no_neighbours(tmp_path):
    path = make_sqlite(tmp_path / "shop.sqlite", "pragma journal_mode = wal; create table orders (n)", [(1,)])
    assert (read_table(path).n_rows, list(tmp_path.iterdir())) == (1, [path])
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("insert into orders values (2)")
        assert read_table(path).n_rows == 2
        assert "it is the input" in refusal("detect", path, "--json", f"{path}-wal")


def test_sqlite_text_in_another_encoding(tmp_path):
    script = "create table orders (city); insert into orders values (cast(x'4bf66c6e' as text))"
    path = make_sqlite(tmp_path / "shop.sqlite", script)
    assert refusal("detect", path).endswith("has text that is not utf-8. Give its --encoding, such as cp1252.")
    assert read_table(path, ReadOptions(encoding="cp1252")).data.item() == "Köln"


def test_sqlite_on_a_windows_share():
    assert file_uri(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db"
    assert file_uri(PureWindowsPath(r"C:\data\a.db")) == "file:///C:/data/a.db"


def test_a_query_needs_a_database(save):
    with pytest.raises(InputError, match="takes no --query"):
        select(save("a,b\n1,2\n"), "select 1")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("postgresql://ann:p@ss/w?rd@db.example:5433/shop?sslmode=require", "postgresql://db.example:5433/shop"),
        ("postgresql://ann@corp:secret@db.example/shop", "postgresql://db.example/shop"),
        ("postgresql://db.example/shop?user=ann&password=a@b", "postgresql://db.example/shop"),
        ("postgresql://db.example:5433/shop?user=ann@corp", "postgresql://db.example:5433/shop"),
        ("postgresql:/ann:secret@db.example/shop", "postgresql:/db.example/shop"),
        ("postgresql://ann:se/cr?t=1@db.example/shop", "postgresql://db.example/shop"),
        ("postgresql://db.example:5433?password=se@cret", "postgresql://db.example:5433"),
        ("postgresql:///shop", "postgresql:///shop"),
        ("ann:secret@db.example/shop", "…@db.example/shop"),
        ("//ann:se@cret@db.example/shop", "…@db.example/shop"),
        ("mysql://ann:secret@db.example/shop", "mysql://db.example/shop"),
        ("host=db.example password='a b' dbname=shop", "host=db.example password=…"),
        ("C:/data/ann@work.csv", "C:/data/ann@work.csv"),
    ],
)
def test_a_shown_name_has_no_password(typed, shown):
    assert shown_name(typed) == shown
    with pytest.raises(InputError) as raised:
        check_readable(typed)
    assert str(raised.value).startswith(f"{shown} ")


@pytest.fixture(scope="module")
def server():
    """The place of a new PostgreSQL server on loopback, where the user ann has PASSWORD."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's server is not installed.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users.
        user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It will not run as root.
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", "ann", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -c fsync=off")
        try:
            yield f"127.0.0.1:{port}/postgres", Path(folder, "log")
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def address(server):
    return f"postgresql://ann:{quote(PASSWORD, safe='')}@{server[0]}"


VALUES = {
    "12.50::numeric(8, 2)": Decimal("12.50"),
    "12345678901234567890.123456789": Decimal("12345678901234567890.123456789"),
    "1e50::numeric": 1e50,
    "12.34::money": Decimal("12.34"),
    "0.1::float8": 0.1,
    "9007199254740993": 9007199254740993,
    "true": True,
    "'Köln'::varchar": "Köln",
    "'2024-01-31 10:00+05:30'::timestamptz": dt.datetime(2024, 1, 31, 4, 30, tzinfo=dt.UTC),
    "'2024-01-31 10:00'::timestamp": dt.datetime(2024, 1, 31, 10),
    "'infinity'::date": dt.date.max,
    "'10:30'::time": dt.time(10, 30),
    "'2 days 3 hours'::interval": dt.timedelta(days=2, hours=3),
    "'10.0.0.1/8'::inet": "10.0.0.1/8",
    "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    "array[1.5, 2]": "{1.5,2}",
}


def test_values_arrive_as_they_are(address):
    query = f"values ({', '.join(VALUES)}), ({', '.join(['null'] * len(VALUES))}); -- two rows"
    assert select(address, query).rows() == [tuple(VALUES.values()), (None,) * len(VALUES)]


@pytest.mark.parametrize("end", ["; -- last month's", "; /* a; b */ ;", " -- it's; fine", " /* ; */;"])
def test_semicolons_and_comments(address, end):
    assert select(address, r"""select ';', E'\';', $a$;'$a$, 1 ";" """ + end).row(0) == (";", "';", ";'", 1)


def test_the_driver_reads_the_address_and_any_encoding(server, address):
    with adbc.connect(address, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute("create database latin encoding 'LATIN1' template template0")
    port, password = server[0].split(":")[1].split("/")[0], quote(PASSWORD, safe="")
    latin = f"postgresql:///latin?host=127.0.0.1&port={port}&user=ann&application_name=a@b&password={password}"
    query = "select current_database()::text, length('Köln'), chr(246)"
    assert select(latin, query).row(0) == ("latin", 4, "ö")


def test_no_error_quotes_an_ignored_cell(address, tmp_path):
    path = make_sqlite(tmp_path / "shop.sqlite", "create table orders (patient)", [("SECRET",)])
    failing = {
        address: "select patient::int from (select 'SEC' || 'RET' || n patient from generate_series(1, 9) n) t",
        path: "select json_extract('{}', patient) from orders",
    }
    for database, query in failing.items():
        assert "SECRET" in refusal("detect", database, "--query", query)
        assert "SECRET" not in refusal("detect", database, "--query", query, "--ignore", "patient")
        assert "nowhere" in refusal("detect", database, "--query", "select * from nowhere", "--ignore", "patient")


def test_a_review_of_a_query_asks_where_to_keep_its_verdicts(address):
    assert "--verdicts" in refusal("review", address, "--query", "select 1", "--no-browser")


def test_a_signal_cancels_the_query(address):
    process = start("detect", address, "--query", "select pg_sleep(600)::text")
    sleeping = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"
    while process.poll() is None and not select(address, sleeping).item():
        time.sleep(0.1)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 128 + signal.SIGTERM
    assert not select(address, sleeping).item()


def test_batches_keep_the_order(address):
    options = ReadOptions(query='select n "the n", n / 8.0 from generate_series(1, 5000) n order by n desc')
    batches = [table.data for table in read_batches(address, options, batch_bytes=20_000)]
    assert len(batches) > 2
    assert [row for batch in batches for row in batch.rows()] == [(n, n / 8) for n in range(5000, 0, -1)]
    assert batches[0].columns[0] == "the n"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (None, "needs a --query"),
        ("select 1 where false", "no rows for this --query"),
        ("select * from nowhere", 'relation "nowhere" does not exist'),
        ("select lo_create(0), set_config('transaction_read_only', 'off', true)", "read-only|read-write"),
        ("create table made (n int)", "select"),
        ("commit; create table made (n int)", "multiple commands"),
    ],
)
def test_postgresql_refusals(address, query, cause):
    with pytest.raises(InputError, match=cause):
        select(address, query)
    assert select(address, "select to_regclass('made') is null, current_setting('transaction_read_only')").row(0) == (
        True,
        "on",
    )


def test_a_lost_connection_is_no_short_table(address):
    lose = "case when n = 30000 then pg_terminate_backend(pg_backend_pid()) end"
    batches = read_batches(address, ReadOptions(query=f"select n, {lose} from generate_series(1, 60000) n"), 20_000)
    assert next(batches).n_rows < 30_000
    with pytest.raises(InputError, match=r"Cannot read postgresql://.*connection"):
        list(batches)


def test_each_way_to_give_the_password(server, monkeypatch):
    place, escaped = server[0], quote(PASSWORD, safe="")
    assert select(f"postgres://ann:{escaped}@{place}", "select 1").item() == 1
    assert select(f"postgresql://{place}?user=ann&password={escaped}", "select 1").item() == 1
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert select(f"postgresql://ann@{place}", "select 1").item() == 1


@pytest.mark.parametrize(
    "template",
    [
        "ann:{password}x@{place}",
        "ann:{escaped}x@{place}",
        "ann:{escaped}@{place}?nonsense=1",
        "{place}?password={password}%zz",
        "ann:{escaped}@[",
    ],
)
def test_no_error_shows_the_password(server, template):
    address = template.format(password=PASSWORD, escaped=quote(PASSWORD, safe=""), place=server[0])
    with pytest.raises(InputError, match=r"Cannot read|two ways") as raised:
        select(f"postgresql://{address}", "select 1")
    told = "".join(traceback.format_exception(raised.value))
    assert not any(fragment in told for fragment in FRAGMENTS)


def test_a_whole_run_asks_once_and_keeps_the_password_out(server, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    price = "case when n = 7 then 900 else 20 + n % 9 * 0.25 end"
    query = f"select 'once' tag, {price} price, n % 5 units from generate_series(1, 300) n"
    logged = f"{address}?options=-c%20log_statement%3Dall"
    outputs = ["-o", "rows.csv", "--report", "report.html", "--save", "model.odga"]
    result = CliRunner().invoke(main, ["detect", logged, "--query", query, *outputs])
    assert result.exit_code == 0, result.output
    assert "price is 900" in result.output
    assert server[1].read_text().count("'once'") == 1
    assert CliRunner().invoke(main, ["score", "model.odga", address, "--query", query]).exit_code == 0
    written = result.output + "".join(path.read_text(errors="replace") for path in tmp_path.iterdir())
    assert not any(fragment in written for fragment in FRAGMENTS)
