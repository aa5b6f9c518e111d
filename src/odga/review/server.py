"""The page and its requests."""

import socket
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from odga.errors import InputError
from odga.pipeline.batches import no_progress
from odga.pipeline.outputs import Outputs
from odga.pipeline.passes import ScoredInput, peers_in, score_all
from odga.review.access import HOST, Access
from odga.review.queue import Queue
from odga.review.view import view
from odga.store.archive import write_model
from odga.write.html import render

_VERDICTS = {"outlier": True, "fine": False}


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {error.strerror}. Leave out --port to get a free one.") from None


class Server:
    def __init__(self, queue: Queue, scored: ScoredInput, save: str | None, access: Access) -> None:
        self.queue, self.scored, self.save = queue, scored, save
        self._lock, self._peers = threading.Lock(), peers_in(scored)
        routes = [
            Route("/", self._page),
            Route("/state", self._state),
            Route("/results.csv", self._results),
            Route("/model.odga", self._model),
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
            write_model(self.save, self.queue.state.model)

    def _page(self, request: Request) -> Response:
        names = {"source": self.scored.survey.sample.name, "journal": str(self.queue.journal.path), "save": self.save}
        return HTMLResponse(render("review.html", "odga.review", **names))

    def _state(self, request: Request) -> Response:
        with self._lock:
            return self._view()

    def _act(self, request: Request) -> Response:
        queue, action = self.queue, request.path_params["action"]
        with self._lock:
            place = queue.current
            if request.path_params["step"] != queue.step:  # It was meant for a row that another tab has dealt with.
                return self._view(409)
            if action == "undo":
                queue.undo()
            elif place is not None and action == "skip":
                queue.skip(place)
            elif place is not None and action in _VERDICTS:
                places = queue.group_of(place) if "group" in request.query_params else np.array([place])
                queue.judge(places, _VERDICTS[action])
            else:
                return PlainTextResponse("There is no such step.", 404)
            return self._view()

    def _view(self, status: int = 200) -> Response:
        return JSONResponse(view(self.queue, self.scored, self._peers), status)

    def _results(self, request: Request) -> Response:
        model = self.queue.state.model
        scored = self.scored._replace(model=model, scores=score_all(model, self.scored.batches, self.scored.survey))
        return _download("results.csv", lambda path: Outputs(output=path).write(scored, (), no_progress))

    def _model(self, request: Request) -> Response:
        return _download("model.odga", lambda path: write_model(path, self.queue.state.model))

    def _save(self, request: Request) -> Response:
        self.save_model()
        return Response(status_code=204)

    def _finish(self, request: Request) -> Response:
        self.save_model()  # While the page can still show that it failed.
        self._server.should_exit = True
        return Response(status_code=204)


def _download(name: str, write: Callable[[str], object]) -> Response:
    folder = tempfile.TemporaryDirectory(prefix="odga-")
    path = Path(folder.name, name)
    write(str(path))
    return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))


def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, OSError):
        return PlainTextResponse(f"Cannot write {error.filename or 'to the disk'}: {error.strerror}.", 507)
    return PlainTextResponse(str(error), 422)
