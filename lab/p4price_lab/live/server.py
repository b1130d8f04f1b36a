"""Serves the live page, to its user alone.

Every path starts with a secret that only the printed address has, which keeps out other users of
the machine. A change must also come from the page's own origin, under a loopback name, so that no
other site in the user's browser can make one.
"""

import hmac
import json
import re
import socket
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from p4price.base.addresses import split_address
from p4price.errors import P4PriceError
from p4price_lab.live.view import LabView

_FOLDER = Path(__file__).with_name("page")
_FILES = {
    "": ("index.html", "text/html"),
    "live.css": ("live.css", "text/css"),
    **{name: (name, "text/javascript") for name in ("live.js", "drawing.js")},
}
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MAX_BODY = 1024


class _Change(BaseModel, extra="forbid", allow_inf_nan=False):
    queue: int
    key: str  # or "reset", for the scenario's own settings
    value: float = 0


def serve(listener: socket.socket, token: str, view: LabView) -> None:
    """In threads, until the process ends."""
    server = _Server(listener.getsockname(), _Handler, bind_and_activate=False)
    server.socket.close()
    server.socket, server.token, server.view = listener, token, view
    threading.Thread(target=server.serve_forever, daemon=True).start()


class _Server(ThreadingHTTPServer):
    token: str
    view: LabView

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up is no news, and this may share a terminal with the prompt."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        route = self._route()
        view = self.server.view
        if route is None:
            return
        if route in _FILES:
            name, kind = _FILES[route]
            self._send(HTTPStatus.OK, (_FOLDER / name).read_bytes(), kind)
        elif route == "network":
            self._answer(HTTPStatus.OK, view.network())
        elif queue := re.fullmatch(r"queues/(\d{1,9})", route):
            try:
                self._answer(HTTPStatus.OK, view.state(int(queue[1])))
            except P4PriceError as error:
                self._refuse(HTTPStatus.NOT_FOUND, str(error))
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def do_POST(self) -> None:
        route = self._route()
        length = self.headers.get("Content-Length", "")
        if route is None:
            return
        if self.headers.get("Origin") != f"http://{self.headers['Host']}":
            self._refuse(HTTPStatus.FORBIDDEN, "only the lab's own page may change it")
        elif route != "change" or not re.fullmatch(r"\d{1,9}", length) or int(length) > _MAX_BODY:
            self._refuse(HTTPStatus.BAD_REQUEST, "this is not a change")
        else:
            self._change(self.rfile.read(int(length)))

    def log_message(self, format: str, *args: Any) -> None:
        """Paths hold the secret."""

    def _change(self, body: bytes) -> None:
        try:
            change = _Change.model_validate_json(body)
            if change.key == "reset":
                self.server.view.reset(change.queue)
            else:
                self.server.view.change(change.queue, change.key, change.value)
        except ValidationError:
            self._refuse(HTTPStatus.BAD_REQUEST, "expected a queue, a key and a number")
        except P4PriceError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._answer(HTTPStatus.OK, {})

    def _route(self) -> str | None:
        """The path behind the secret. None once the request has been refused."""
        token, slash, route = self.path.removeprefix("/").partition("/")
        try:
            host, _ = split_address(self.headers.get("Host", ""), default_port=80)
        except ValueError:
            host = ""
        if (
            host in _LOOPBACK_NAMES
            and slash
            and hmac.compare_digest(token.encode(), self.server.token.encode())
        ):
            return route
        self._refuse(HTTPStatus.FORBIDDEN, "open the whole address that `p4price run` printed")
        return None

    def _refuse(self, status: HTTPStatus, cause: str) -> None:
        self._answer(status, {"error": cause})

    def _answer(self, status: HTTPStatus, data: object) -> None:
        self._send(status, json.dumps(data).encode(), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        described = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | described).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
