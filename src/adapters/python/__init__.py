"""Serves a WSGI or ASGI application in Fission's Python runtimes. It ships as `_fission/`.

The runtime asks this module for an attribute such as `shop/wsgi:app`. From then on its server calls the application.
"""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any

from .prefix import asgi_mounted, wsgi_mounted

Application = Callable[..., Any]

RUNTIME_PATHS = ("/specialize", "/v2/specialize", "/healthz")


def _load(target: str) -> Application:
    module, _, name = target.replace("/", ".").partition(":")
    found = functools.reduce(getattr, name.removesuffix("()").split("."), importlib.import_module(module))
    application = found() if name.endswith("()") else found
    if not callable(application):
        raise TypeError(f"{module}:{name} is no WSGI or ASGI application, but a {type(application).__name__}")
    return application


def _is_asgi(application: Application) -> bool:
    return inspect.iscoroutinefunction(application) or inspect.iscoroutinefunction(application.__call__)


def _take_over_wsgi(runtime: type, application: Application) -> None:
    if _is_asgi(application):
        from .asgi import Runner

        application = Runner(application).as_wsgi
    original = runtime.__call__

    def call(self: Any, environ: dict[str, Any], start_response: Application) -> Any:
        if environ.get("PATH_INFO") in RUNTIME_PATHS:
            return original(self, environ, start_response)
        return application(wsgi_mounted(environ), start_response)

    runtime.__call__ = call


def _take_over_asgi(runtime: type, application: Application) -> None:
    if _is_asgi(application):
        from .asgi import Runner

        application = Runner(application).as_asgi
    else:
        from uvicorn.middleware.wsgi import WSGIMiddleware

        application = WSGIMiddleware(application)
    original = runtime.__call__

    async def call(self: Any, scope: dict[str, Any], receive: Application, send: Application) -> None:
        if scope["type"] == "lifespan" or scope["path"] in RUNTIME_PATHS:
            await original(self, scope, receive, send)
        else:
            await application(asgi_mounted(scope), receive, send)

    runtime.__call__ = call


def _refuse(*_: Any) -> None:
    raise RuntimeError("An application gets no WebSocket from Fission's runtime")


def __getattr__(target: str) -> Application:
    if ":" not in target:
        raise AttributeError(target)
    runtime = getattr(sys.modules["__main__"], "FuncApp", None)
    if runtime is None:
        raise RuntimeError("An application needs Runtime.PYTHON or Runtime.PYTHON_FASTAPI, or an image based on one")
    take_over = _take_over_asgi if inspect.iscoroutinefunction(runtime.__call__) else _take_over_wsgi
    take_over(runtime, _load(target))
    return _refuse
