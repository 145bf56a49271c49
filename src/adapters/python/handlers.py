"""A handler shares a request and its exceptions with the framework that calls it, so both must use one copy of that."""

import inspect
from collections.abc import Callable
from typing import Any

from .libraries import has, prefer_own
from .takeover import take_over_asgi, take_over_wsgi

Handler = Callable[..., Any]

METHODS = ["GET", "POST", "PUT", "HEAD", "OPTIONS", "DELETE"]


def under_flask(package: str, runtime: type, load: Callable[[], Handler]) -> Handler:
    if not has(package, "flask"):
        prefer_own(package, kept=["werkzeug"])
        return load()
    from flask import request as runtimes_request

    prefer_own(package)
    from flask import Flask

    app = Flask("__main__", static_folder=None)
    with app.app_context():
        handler = load()
    for rule in ("/", "/<path:path>"):
        app.add_url_rule(rule, rule, lambda **_: handler(), methods=METHODS)
    take_over_wsgi(runtime, app, leaves_websockets=True)

    def on_websocket(*arguments: Any) -> Any:
        with app.request_context(runtimes_request.environ):
            return handler(*arguments)

    return on_websocket


def under_fastapi(package: str, runtime: type, load: Callable[[], Handler]) -> Handler:
    if not has(package, "fastapi"):
        prefer_own(package, kept=["anyio", "starlette"])
        return load()
    prefer_own(package)
    from fastapi import FastAPI, Request

    handler, app = load(), FastAPI(openapi_url=None)

    async def endpoint(request: Request) -> Any:
        return await handler(request) if inspect.iscoroutinefunction(handler) else handler(request)

    for rule in ("/", "/{path_name:path}"):
        app.add_api_route(rule, endpoint, methods=METHODS, response_model=None)
    take_over_asgi(runtime, app)
    return handler
