"""The page and its requests."""

import socket
import tempfile
import threading
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

import numpy as np
import polars as pl
import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from odga.errors import InputError
from odga.pipeline.passes import peers_in
from odga.pipeline.verdicts import FINE, OUTLIER
from odga.review.access import HOST, Access
from odga.review.downloads import Downloads
from odga.review.finding_view import (
    MOST_FINDINGS,
    Place,
    as_a_whole,
    finding_list,
    finding_view,
    listed_findings,
    with_same_change,
)
from odga.review.row_view import row_view
from odga.review.session import ACCEPTED, Session
from odga.write.html import render

_RECENT = 20
_OPEN = pl.col("suggestion").is_not_null() & ACCEPTED.is_null()
_TOGETHER = {"accept-sure": _OPEN & pl.col("is_sure"), "accept-rest": _OPEN}


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {error.strerror}. Leave out --port to get a free one.") from None


class Server:
    """A request's query says where the reader is: at a `Place` among the findings, at a `row`, or at the next row."""

    def __init__(self, session: Session, downloads: Downloads, save: str | None, access: Access) -> None:
        self.session, self.scored, self.save = session, downloads.scored, save
        self._downloads = downloads
        self._lock, self._peers, self._files = threading.Lock(), peers_in(self.scored), downloads.offered
        routes = [
            Route("/", self._page),
            Route("/state", self._state),
            *(Route(f"/{address}", self._download) for address in self._files),
            Route("/save", self._save, methods=["POST"]),
            Route("/finish", self._finish, methods=["POST"]),
            Route("/steps/{step:int}/{action}", self._act, methods=["POST"]),
        ]
        app = Starlette(routes=routes, exception_handlers={InputError: _explained, OSError: _explained})
        # No log of requests: each holds the token.
        options = uvicorn.Config(
            access.guarding(app), log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False
        )
        self._server = uvicorn.Server(options)

    def run(self, listener: socket.socket) -> None:
        """Until the page's Finish, or a signal."""
        self._server.run([listener])

    def save_model(self) -> None:
        if self.save:
            self._downloads.model(self.save, self.session.state)

    def _page(self, request: Request) -> Response:
        names = {"source": self.scored.survey.sample.name, "journal": self.session.journal, "save": self.save}
        files = {address: name for address, (name, _) in self._files.items()}
        return HTMLResponse(render("review.html", "odga.review", files=files, **names))

    def _state(self, request: Request) -> Response:
        with self._lock:
            return self._view(_numbers(request))

    def _act(self, request: Request) -> Response:
        session, action, at = self.session, request.path_params["action"], _numbers(request)
        with self._lock:
            if request.path_params["step"] != session.step:  # It was meant for what another tab has dealt with.
                return self._view(at, HTTPStatus.CONFLICT)
            if action == "undo":
                session.undo()
            elif action in _TOGETHER:
                session.decide(session.state.entries.filter(_TOGETHER[action]), True)
            elif action in ("accept", "reject", "allow") and at.get("finding", np.inf) < len(listed_findings(session)):
                self._decide(at, action, request.query_params.get("typed"))
            elif action in ("skip", OUTLIER, FINE) and (place := self._candidate(at.pop("row", None))) is not None:
                session.skip(place) if action == "skip" else session.judge(place, action)
            else:
                return PlainTextResponse("There is no such step.", HTTPStatus.NOT_FOUND)
            return self._view(at)

    def _decide(self, at: Mapping[str, int], action: str, typed: str | None) -> None:
        """On the cell in `of_row`, on the change that the row `of_change` has, or on the whole finding."""
        entries = self.session.state.entries.filter(title=listed_findings(self.session)[at["finding"]].title)
        is_kind = "of_row" not in at and "of_change" not in at
        if is_kind:
            entries = as_a_whole(entries)
        else:
            entries = entries.filter(row=at["of_row"]) if "of_row" in at else with_same_change(entries, at["of_change"])
        if typed is not None and (is_kind or entries["value"].has_nulls()):
            raise InputError("Only a cell can be typed over.")
        if action == "allow":
            self.session.allow(entries)
        elif typed is not None and (entries["value"] == typed).all():
            self.session.decide(entries, False)
        else:
            self.session.decide(entries, action == "accept", typed, is_kind)

    def _candidate(self, row: int | None) -> int | None:
        if row is None:
            return self.session.current
        if row not in self.session.candidates.rows:
            raise InputError(f"Row {row:,} is not among the rows that this review offers one by one.")
        return int(np.searchsorted(self.session.candidates.rows, row))

    def _view(self, at: Mapping[str, int], status: int = HTTPStatus.OK) -> Response:
        session, state, findings = self.session, self.session.state, finding_list(self.session)
        is_outlier = state.model.verdicts.judged.is_outlier.tolist() if state.model.verdicts else []
        entries = state.entries
        view = {
            "step": session.step,
            "canUndo": bool(session.earlier),
            "judged": len(is_outlier),
            "real": sum(is_outlier),
            "recent": is_outlier[-_RECENT:],
            "waiting": int((state.scores[state.waiting] > state.model.threshold).sum()),
            "elsewhere": session.candidates.flagged_elsewhere,
            "findings": findings,
            "unlisted": len(session.findings[MOST_FINDINGS:]),
            "together": {action: len(entries.filter(which)) for action, which in _TOGETHER.items()},
            "changed": entries.filter(ACCEPTED).unique(["row", "column", "new"])["new"].count(),
            "finding": None,
            "row": None,
        }
        if "finding" in at and findings:
            place = Place(**{name: at[name] for name in Place._fields if name in at})
            view["finding"] = finding_view(session, self.scored, place if place.finding < len(findings) else Place(0))
        elif (candidate := self._candidate(at.get("row"))) is not None:
            view["row"] = row_view(session, self.scored, self._peers, candidate)
        return JSONResponse(view, status)

    def _download(self, request: Request) -> Response:
        name, write = self._files[request.url.path.removeprefix("/")]
        folder = tempfile.TemporaryDirectory(prefix="odga-")
        with self._lock:
            write(path := str(Path(folder.name, name)), self.session.state)
        return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))

    def _save(self, request: Request) -> Response:
        self.save_model()
        return Response(status_code=HTTPStatus.NO_CONTENT)

    def _finish(self, request: Request) -> Response:
        self.save_model()  # While the page can still show that it failed.
        self._server.should_exit = True
        return Response(status_code=HTTPStatus.NO_CONTENT)


def _numbers(request: Request) -> dict[str, int]:
    return {name: int(text) for name, text in request.query_params.items() if text.isdecimal() and name != "typed"}


def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, OSError):
        return PlainTextResponse(
            f"Cannot write {error.filename or 'to the disk'}: {error.strerror}.", HTTPStatus.INSUFFICIENT_STORAGE
        )
    return PlainTextResponse(str(error), HTTPStatus.UNPROCESSABLE_ENTITY)
