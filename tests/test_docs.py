"""The examples in the docs run, and print what the docs say."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner
from event_logs import with_strange
from samples import orders

import odga
from odga.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def write_example_files():
    table = orders(200).with_columns(label=orders(200)["total"] > 480, grade=1, ticket=2)
    for name in "orders", "orders-1", "february", "march":
        table.write_csv(f"{name}.csv")
    for month, name in enumerate(("past-1", "april")):
        orders(200, month).write_csv(f"{name}.csv")
    with_strange("gives 1 to all").write_csv("ratings.csv")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_example_files()
    if "odga demo orders" in page.read_text(encoding="utf-8"):
        Path("orders.csv").unlink()
        assert CliRunner().invoke(main, ["demo", "orders"]).exit_code == 0
    names = {}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            capsys.readouterr()
            exec(code, names)
        elif language == "text":
            assert capsys.readouterr().out == code
        elif language == "sh":
            # A cluster has tests of its own.
            for line in (line for line in code.splitlines() if line.startswith("odga ") and "--scheduler" not in line):
                result = CliRunner().invoke(main, shlex.split(line.replace("*", "1"), comments=True)[1:])
                assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_docstring_examples():
    modules = {getattr(odga, name).__module__ for name in odga.__all__ if name != "metrics"} | {"odga.metrics"}
    results = [doctest.testmod(import_module(module)) for module in sorted(modules)]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
