"""A call's request id and trace mark what it logs, and go along to the functions in `calls`.

For a plain handler this file and state.py are the whole adapter, and the runtime asks it for an attribute such as `main/main`.
"""

import functools
import http.client
import importlib
import inspect
import json
import os
import re
import sys
import uuid
from contextvars import ContextVar
from typing import Any

REQUEST_ID = "x-fission-request-id"
PRIVATE = "/_private/"

# The headers to pass on.
current: ContextVar[dict[str, str]] = ContextVar("fission_call", default={})


def _marked(line: str, call: dict[str, str]) -> str:
    request, trace = call[REQUEST_ID], call.get("traceparent", "")[3:35]
    if not line.startswith('{"'):
        return f"[request={request}{trace and ' trace='}{trace}] {line}"
    fields = {"fissionRequestId": request, **({"fissionTraceId": trace} if trace else {})}
    return f"{json.dumps(fields, separators=(',', ':'))[:-1]},{line[1:]}"


def _mark_lines(stream: Any) -> None:
    write, goes_on = stream.write, False

    def marking(text: str) -> int:
        nonlocal goes_on
        call, lines = current.get(), re.findall(r".*\n|.+", text)
        write("".join(_marked(line, call) if call and (index or not goes_on) else line for index, line in enumerate(lines)))
        goes_on = not text.endswith("\n") if text else goes_on
        return len(text)

    stream.write = marking


def _pass_on(connection_type: type) -> None:
    """urllib and requests both go through this. A header that the code has set stays."""
    original = connection_type.endheaders

    def endheaders(self: Any, *arguments: Any, **options: Any) -> None:
        first, *lines = [line.decode("latin-1").lower() for line in self._buffer] or [""]
        for name, value in current.get().items() if f" {PRIVATE}" in first else ():
            if not any(line.startswith(f"{name}:") for line in lines):
                self.putheader(name, value)
        original(self, *arguments, **options)

    connection_type.endheaders = endheaders


def _pass_on_httpx(request_type: type) -> None:
    original = request_type.__init__

    def init(self: Any, *arguments: Any, **options: Any) -> None:
        original(self, *arguments, **options)
        for header in current.get().items() if self.url.path.startswith(PRIVATE) else ():
            self.headers.setdefault(*header)

    request_type.__init__ = init


@functools.cache
def _once(change: Any, target: Any) -> None:
    change(target)


def _enter(given: str, parent: str) -> list[tuple[str, str]]:
    """Returns the header to add, where an older router has given no id."""
    request = given if re.fullmatch(r"[!-~]{1,192}", given) else str(uuid.uuid4())
    current.set({REQUEST_ID: request, **({"traceparent": parent} if re.match(r"\w\w-[0-9a-f]{32}-", parent) else {})})
    if hasattr(sys.modules.get("httpx"), "Request"):
        _once(_pass_on_httpx, sys.modules["httpx"].Request)
    return [] if request == given else [(REQUEST_ID, request)]


def _state_module() -> Any:
    """None for a function that has no state."""
    has_state = os.path.exists(os.environ.get("FISSION_STATE_TOKEN_PATH", ""))
    return importlib.import_module(".state", __package__) if has_state else None


def load_handler(target: str) -> Any:
    module, _, name = target.rpartition(".")
    handler, state = getattr(importlib.import_module(module), name), _state_module()
    return state.given_state(handler) if state else handler


def start_tracing(runtime: type) -> None:
    original, state = runtime.__call__, _state_module()
    extras = {"fission.state": state.own_state()} if state else {}

    def wsgi(self: Any, environ: dict[str, Any], start: Any) -> Any:
        added = _enter(environ.get("HTTP_X_FISSION_REQUEST_ID", ""), environ.get("HTTP_TRACEPARENT", ""))
        environ.update(extras, HTTP_X_FISSION_REQUEST_ID=current.get()[REQUEST_ID])
        return original(self, environ, lambda status, headers, *rest: start(status, [*headers, *added], *rest))

    async def asgi(self: Any, scope: dict[str, Any], receive: Any, send: Any) -> None:
        named = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope.get("headers", [])}
        added = [(name.encode(), value.encode()) for name, value in _enter(named.get(REQUEST_ID, ""), named.get("traceparent", ""))]

        async def sending(message: dict[str, Any]) -> None:
            is_start = message["type"] == "http.response.start"
            await send({**message, "headers": [*message.get("headers", []), *added]} if is_start else message)

        await original(self, {**scope, **extras, "headers": [*added, *scope.get("headers", [])]}, receive, sending)

    runtime.__call__ = asgi if inspect.iscoroutinefunction(original) else wsgi
    _once(_pass_on, http.client.HTTPConnection)
    _once(_mark_lines, sys.stdout)
    _once(_mark_lines, sys.stderr)


def __getattr__(name: str) -> Any:
    if "/" not in name:
        raise AttributeError(name)
    handler = load_handler(name.replace("/", "."))
    if hasattr(sys.modules["__main__"], "FuncApp"):
        start_tracing(sys.modules["__main__"].FuncApp)
    return handler
