"""Who may use the server: only a page of its own, opened from the printed address."""

import secrets
from dataclasses import dataclass, field
from http import HTTPStatus

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Access:
    port: int
    token: str = field(default_factory=secrets.token_urlsafe)
    _ticket: str | None = None

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"

    def address_for_one_visit(self) -> str:
        """For starting a browser, whose command line the machine's other users can read."""
        self._ticket = secrets.token_urlsafe()
        return f"http://{HOST}:{self.port}/?ticket={self._ticket}"

    def turn_away(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        # Another site can point its own name at this machine, or have the browser send a request from its page.
        if host not in (f"{HOST}:{self.port}", f"localhost:{self.port}"):
            refusal = f"This page is served only as {HOST}:{self.port}."
        elif request.headers.get("origin", f"http://{host}") != f"http://{host}":
            refusal = "Requests from other pages are refused."
        elif self._ticket and _is_given(request, "ticket", self._ticket):
            self._ticket = None
            return RedirectResponse(self.address, HTTPStatus.SEE_OTHER)
        elif _is_given(request, "token", self.token):
            return None
        else:
            refusal = "Open the whole address that `odga review` printed. Each run has its own."
        return PlainTextResponse(refusal, HTTPStatus.FORBIDDEN)

    def guarding(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    MutableHeaders(scope=message).update(_HEADERS)
                await send(message)

            await (self.turn_away(Request(scope)) or app)(scope, receive, send_with_headers)

        return guarded


def _is_given(request: Request, name: str, secret: str) -> bool:
    return secrets.compare_digest(request.query_params.get(name, "").encode(), secret.encode())
