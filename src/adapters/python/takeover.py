"""Has the runtime's server call an application in place of the runtime's own, but for the runtime's few paths."""

from collections.abc import Callable
from typing import Any

Application = Callable[..., Any]

RUNTIME_PATHS = ("/specialize", "/v2/specialize", "/healthz")


def take_over_wsgi(runtime: type, application: Application, leaves_websockets: bool = False) -> None:
    original = runtime.__call__

    def call(self: Any, environ: dict[str, Any], start_response: Application) -> Any:
        is_left = leaves_websockets and environ.get("HTTP_UPGRADE", "").lower() == "websocket"
        if is_left or environ.get("PATH_INFO") in RUNTIME_PATHS:
            return original(self, environ, start_response)
        return application(environ, start_response)

    runtime.__call__ = call


def take_over_asgi(runtime: type, application: Application) -> None:
    original = runtime.__call__

    async def call(self: Any, scope: dict[str, Any], receive: Application, send: Application) -> None:
        if scope["type"] == "lifespan" or scope["path"] in RUNTIME_PATHS:
            await original(self, scope, receive, send)
        else:
            await application(scope, receive, send)

    runtime.__call__ = call
