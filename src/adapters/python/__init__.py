"""Serves a handler, or a WSGI or ASGI application, as its own server would. It ships as `_fission/`.

The runtime asks this module for an attribute such as `shop/wsgi:app` or `main/main`.
"""

import functools
import importlib
import inspect
import os
import sys
from typing import Any

from .libraries import prefer_own
from .prefix import asgi_mounted, wsgi_mounted
from .takeover import Application, take_over_asgi, take_over_wsgi
from .tracing import load_handler, start_tracing

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def _load_application(target: str) -> Application:
    module, _, name = target.partition(":")
    found = functools.reduce(getattr, name.removesuffix("()").split("."), importlib.import_module(module))
    application = found() if name.endswith("()") else found
    if not callable(application):
        raise TypeError(f"{target} is no WSGI or ASGI application, but a {type(application).__name__}")
    if "django.conf" in sys.modules:
        from .django_urls import follow_prefix

        follow_prefix()
    return application


def _is_asgi(application: Application) -> bool:
    return inspect.iscoroutinefunction(application) or inspect.iscoroutinefunction(application.__call__)


def _serve_on_flask(runtime: type, application: Application) -> None:
    if _is_asgi(application):
        from .asgi import Runner

        application = Runner(application).as_wsgi
    take_over_wsgi(runtime, lambda environ, start_response: application(wsgi_mounted(environ), start_response))


def _serve_on_fastapi(runtime: type, application: Application) -> None:
    from .asgi import Runner, from_wsgi

    application = Runner(application).as_asgi if _is_asgi(application) else from_wsgi(application)
    take_over_asgi(runtime, lambda scope, receive, send: application(asgi_mounted(scope), receive, send))


def _refuse(*_: Any) -> None:
    raise RuntimeError("An application gets no WebSocket from Fission's runtime")


def __getattr__(name: str) -> Application:
    if ":" not in name and "/" not in name:
        raise AttributeError(name)
    runtime = getattr(sys.modules["__main__"], "FuncApp", None)
    if runtime is None:
        raise RuntimeError("An application needs Runtime.PYTHON or Runtime.PYTHON_FASTAPI, or an image based on one")
    target, is_asgi = name.replace("/", "."), inspect.iscoroutinefunction(runtime.__call__)
    os.chdir(PACKAGE)
    if ":" in target:
        prefer_own(PACKAGE)
        (_serve_on_fastapi if is_asgi else _serve_on_flask)(runtime, _load_application(target))
        handler = _refuse
    else:
        from .handlers import under_fastapi, under_flask

        handler = (under_fastapi if is_asgi else under_flask)(PACKAGE, runtime, lambda: load_handler(target))
    start_tracing(runtime)
    return handler
