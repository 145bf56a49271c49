"""The Flask runtime: a handler with no arguments, called for one request at a time.

With WSGI_FRAMEWORK=GEVENT it takes requests in parallel, and WebSocket connections.
"""

import logging
import os
import socket
import sys
from collections.abc import Callable
from typing import Any

from flask import Flask
from werkzeug.serving import make_server

logging.basicConfig(stream=sys.stdout, level=logging.DEBUG, format="%(levelname)s - %(message)s")
logging.getLogger("werkzeug").setLevel(logging.WARNING)


class FuncApp(Flask):
    """Named as in Fission's runtime."""


app = FuncApp("__main__", static_folder=None)


def load(loader: Callable[[], Any]) -> Any:
    return loader()


def serve(handler: Callable[..., Any], methods: list[str], listener: socket.socket) -> None:
    def call(path: str = "") -> Any:
        return handler()

    for rule in ("/specialize", "/v2/specialize"):
        app.add_url_rule(rule, rule, lambda: ("Not a generic container", 400), methods=["POST"])
    app.add_url_rule("/healthz", "healthz", lambda: "")
    for rule in ("/", "/<path:path>"):
        app.add_url_rule(rule, "call", call, methods=methods)
    is_gevent = os.environ.get("WSGI_FRAMEWORK") == "GEVENT"
    if is_gevent:
        from _host_websockets import accept_websockets

        app.wsgi_app = accept_websockets(app, handler)
    make_server(f"unix://{listener.getsockname()}", 0, app, threaded=is_gevent, fd=listener.fileno()).serve_forever()
