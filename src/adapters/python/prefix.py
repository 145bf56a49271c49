"""Shows an application the host that was called, and where it is mounted, for its links and redirects."""

from typing import Any
from urllib.parse import unquote


def _prefix_of(full_url: str, path: str, encoding: str) -> str:
    """What the router has cut from the start of the path."""
    whole = unquote(full_url.partition("?")[0], encoding).removesuffix("/")
    rest = path.removesuffix("/")
    return whole.removesuffix(rest) if whole.endswith(rest) else ""


def wsgi_mounted(environ: dict[str, Any]) -> dict[str, Any]:
    prefix = _prefix_of(environ.get("HTTP_X_FISSION_FULL_URL", ""), environ.get("PATH_INFO", ""), "latin-1")
    host = environ.get("HTTP_X_FORWARDED_HOST", "").split(",")[0]
    return {"QUERY_STRING": "", **environ, "SCRIPT_NAME": prefix, **({"HTTP_HOST": host} if host else {})}


def asgi_mounted(scope: dict[str, Any]) -> dict[str, Any]:
    named = dict(scope["headers"])
    prefix = _prefix_of(named.get(b"x-fission-full-url", b"").decode("latin-1"), scope["path"], "utf-8")
    host = named.get(b"x-forwarded-host", b"").split(b",")[0]
    headers = [(name, host if host and name == b"host" else value) for name, value in scope["headers"]]
    return {**scope, "root_path": prefix, "path": prefix + scope["path"], "headers": headers}
