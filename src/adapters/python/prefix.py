"""Shows an application the scheme and the host that were called, and where it is mounted, for its links and redirects."""

import io
from typing import Any
from urllib.parse import quote, unquote


def _split(full_url: str, path: str, encoding: str) -> tuple[str, str]:
    """What the router has cut from the start of the path, and the whole path as it was sent."""
    sent = full_url.partition("?")[0]
    whole, rest = unquote(sent, encoding).removesuffix("/"), path.removesuffix("/")
    if not sent or not whole.endswith(rest):
        return "", quote(path, encoding=encoding)
    return whole.removesuffix(rest), sent.removesuffix("/") + path[len(rest) :]


def _first(values: str) -> str:
    return values.split(",")[0].strip()


def with_whole_body(environ: dict[str, Any]) -> dict[str, Any]:
    """WSGI has no way to read a body of unknown length."""
    if environ.get("CONTENT_LENGTH") or not environ.get("HTTP_TRANSFER_ENCODING"):
        return environ
    body = environ["wsgi.input"].read()
    rest = {key: value for key, value in environ.items() if key != "HTTP_TRANSFER_ENCODING"}
    return {**rest, "wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}


def wsgi_mounted(environ: dict[str, Any]) -> dict[str, Any]:
    full_url = environ.get("HTTP_X_FISSION_FULL_URL") or environ.get("HTTP_X_FORWARDED_URI", "")
    prefix, sent = _split(full_url, environ.get("PATH_INFO", ""), "latin-1")
    query = environ.get("QUERY_STRING", "")
    uri = f"{sent}?{query}" if query else sent
    mounted = {**with_whole_body(environ), "QUERY_STRING": query, "SCRIPT_NAME": prefix, "RAW_URI": uri, "REQUEST_URI": uri}
    if host := _first(environ.get("HTTP_X_FORWARDED_HOST", "")):
        mounted["HTTP_HOST"] = host
    if _first(environ.get("HTTP_X_FORWARDED_PROTO", "")).lower() == "https":
        mounted["wsgi.url_scheme"] = "https"
    return mounted


def asgi_mounted(scope: dict[str, Any]) -> dict[str, Any]:
    named = {name: value.decode("latin-1") for name, value in scope["headers"]}
    full_url = named.get(b"x-fission-full-url") or named.get(b"x-forwarded-uri", "")
    prefix, sent = _split(full_url, scope["path"], "utf-8")
    host = _first(named.get(b"x-forwarded-host", "")).encode("latin-1")
    headers = [(name, host if host and name == b"host" else value) for name, value in scope["headers"]]
    mounted = {**scope, "root_path": prefix, "path": prefix + scope["path"], "raw_path": sent.encode("latin-1"), "headers": headers}
    if _first(named.get(b"x-forwarded-proto", "")).lower() == "https":
        mounted["scheme"] = "wss" if scope["type"] == "websocket" else "https"
    return mounted
