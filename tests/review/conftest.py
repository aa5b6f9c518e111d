import http.client
import json
from urllib.parse import urlencode, urlsplit

import pytest
from command import start
from samples import orders, with_cell

WRONG_WEIGHTS = {17: 900.0, 40: 800.0, 90: 850.0}


class Review:
    """`odga review` as a process, on a free port of this machine."""

    def __init__(self, *arguments):
        self.process = start("review", *arguments, "--no-browser", text=True)
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.stderr.read()
        self.parts = urlsplit(self.address)

    def request(self, method, path, query=None, **headers):
        connection = http.client.HTTPConnection(self.parts.netloc, timeout=60)
        connection.request(method, f"{path}?{self.parts.query if query is None else query}", headers=headers)
        with connection.getresponse() as answer:
            status, body = answer.status, answer.read()
        connection.close()
        return status, body

    def state(self, **place):
        return json.loads(self.request("GET", "/state", f"{self.parts.query}&{urlencode(place)}")[1])

    def act(self, action, **place):
        query = f"{self.parts.query}&{urlencode(place)}"
        status, body = self.request("POST", f"/steps/{self.state()['step']}/{action}", query)
        assert status == 200, body
        return json.loads(body)

    def finding(self, words):
        return next(at for at, found in enumerate(self.state()["findings"]) if words in found["title"])

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def review(tmp_path, monkeypatch):
    """Starts reviews in a folder that holds orders.csv, with three wrong weights and one wrong total."""
    monkeypatch.chdir(tmp_path)
    table = with_cell(orders(600), 200, "total", 900.0).rename({"order id": "<b>id</b>"})
    for row, weight in WRONG_WEIGHTS.items():
        table = with_cell(table, row, "weight", weight)
    table.write_csv("orders.csv")
    started = []

    def begin(*arguments):
        started.append(Review(*arguments))
        return started[-1]

    yield begin
    for each in started:
        if not each.process.stdout.closed:
            each.kill()
