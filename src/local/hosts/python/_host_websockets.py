"""WebSocket connections for the Flask runtime, whose handler then takes the socket and the list of clients."""

import contextlib
from collections.abc import Callable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from simple_websocket import ConnectionClosed, Server


class Socket(Server):
    """Has the interface of gevent's socket, which Fission's image hands over."""

    @property
    def closed(self) -> bool:
        return not self.connected

    def receive(self, timeout: float | None = None) -> str | bytes | None:
        with contextlib.suppress(ConnectionClosed):
            return super().receive(timeout)


def accept_websockets(app: Flask, handler: Callable[[Socket, list[Socket]], Any]) -> WSGIApplication:
    serve_http = app.wsgi_app
    clients: list[Socket] = []

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Any:
        if environ.get("HTTP_UPGRADE", "").lower() != "websocket" or environ["PATH_INFO"] != "/":
            return serve_http(environ, start_response)
        client = Socket(environ)
        clients.append(client)
        try:
            with app.request_context(environ):
                handler(client, clients)
        except Exception:
            app.logger.exception("Function error")
        clients.remove(client)
        if client.connected:
            client.close()
        # This is how Werkzeug learns that no HTTP response is due.
        raise ConnectionError

    return serve
