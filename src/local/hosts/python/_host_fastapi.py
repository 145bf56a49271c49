"""The FastAPI runtime: a handler that takes the Request. One that is not async blocks the event loop."""

import asyncio
import inspect
import logging
import socket
import sys
from collections.abc import Callable
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response

logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(levelname)s - %(message)s")


class FuncApp(FastAPI):
    """Named as in Fission's runtime."""


app = FuncApp()
config = uvicorn.Config(app, log_level="warning", ws="none")
config.load()
# The standard event loop, as in Fission's image, even where uvloop is installed.
runner = asyncio.Runner()


def load(loader: Callable[[], Any]) -> Any:
    """Fission's runtime loads code while its event loop runs."""

    async def inside() -> Any:
        return loader()

    return runner.run(inside())


def serve(handler: Callable[[Request], Any], methods: list[str], listener: socket.socket) -> None:
    async def call(request: Request) -> Any:
        return await handler(request) if inspect.iscoroutinefunction(handler) else handler(request)

    for rule in ("/specialize", "/v2/specialize"):
        app.add_api_route(rule, lambda: Response("Not a generic container", 400), methods=["POST"])
    app.add_api_route("/healthz", lambda: "")
    app.add_api_route("/{path_name:path}", call, methods=methods, response_model=None)
    runner.run(uvicorn.Server(config).serve(sockets=[listener]))
