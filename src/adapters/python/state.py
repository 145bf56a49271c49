"""A function's keyed state, in Fission's state service. src/adapters/node/state.ts does the same."""

import functools
import inspect
import json
import os
import random
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from typing import Any, Optional
from urllib.parse import quote, urlencode

UPDATE_SECONDS = 30
LONGEST_PAUSE_SECONDS = 0.25
# The service learns of a new function a moment after its pod may have, and until then answers 403.
TRIES = 20


class StateError(Exception):
    pass


def _path_of(key: str) -> str:
    if not isinstance(key, str) or key in ("", ".", "..", "/"):
        raise TypeError(f'{key!r} cannot be a key of state. Use a string other than "", ".", ".." and "/".')
    return "/" + quote(key, safe="")


class State:
    def __init__(self, url: str, credentials: dict[str, str]) -> None:
        self._host = url.removeprefix("http://")
        self._headers = {
            "authorization": f"Bearer {credentials['token']}",
            "x-fission-state-namespace": credentials["namespace"],
            "x-fission-state-keyspace": credentials["keyspace"],
        }

    def get(self, key: str, default: Any = None) -> Any:
        value, version = self._read(key)
        return value if version else default

    def set(self, key: str, value: Any, ttl_seconds: Optional[int] = None) -> None:
        self._write(key, value, ttl_seconds, {})

    def update(self, key: str, change: Callable[[Any], Any], ttl_seconds: Optional[int] = None) -> Any:
        """`change` gets None for a new key. It runs again if another call writes in between."""
        deadline, pause = time.monotonic() + UPDATE_SECONDS, 0.005
        while time.monotonic() < deadline:
            old, version = self._read(key)
            value = change(old)
            if self._write(key, value, ttl_seconds, {"if-match": str(version)}):
                return value
            time.sleep(random.random() * pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        raise StateError(f'Other calls kept changing "{key}" for {UPDATE_SECONDS} s, so this one has not.')

    def delete(self, key: str) -> None:
        self._request("DELETE", _path_of(key))

    def keys(self, prefix: str = "") -> list[str]:
        found, cursor = [], ""
        while True:
            page = json.loads(self._request("GET", "?" + urlencode({"prefix": prefix, "cursor": cursor, "limit": 1000}))[1])
            found, cursor = [*found, *(page["keys"] or [])], page.get("cursor")
            if not cursor:
                return found

    def _read(self, key: str) -> tuple[Any, int]:
        response, body = self._request("GET", _path_of(key))
        return (json.loads(body), int(response.headers["x-fission-state-version"])) if response.status == 200 else (None, 0)

    def _write(self, key: str, value: Any, ttl_seconds: Optional[int], headers: dict[str, str]) -> bool:
        ttl = {} if ttl_seconds is None else {"x-fission-state-ttl": f"{ttl_seconds}s"}
        body = json.dumps(value, allow_nan=False).encode()
        return self._request("PUT", _path_of(key), {**headers, **ttl}, body)[0].status < 300

    def _request(
        self, method: str, path: str, headers: Optional[dict[str, str]] = None, body: Optional[bytes] = None
    ) -> tuple[Any, bytes]:
        """A write whose answer is lost may have happened, so only a refusal is tried again."""
        for _ in range(TRIES):
            with closing(HTTPConnection(self._host, timeout=UPDATE_SECONDS)) as connection:
                connection.request(method, f"/v1/state{path}", body, {**self._headers, **(headers or {})})
                response = connection.getresponse()
                answer = response.read()
            if response.status < 300 or response.status == 412 or b'"not_found"' in answer:
                return response, answer
            if response.status != 403:
                break
            time.sleep(LONGEST_PAUSE_SECONDS)
        raise StateError(f"Fission's state service answered {response.status}: {answer.decode().strip()}")


@functools.cache
def own_state() -> State:
    with open(os.environ["FISSION_STATE_TOKEN_PATH"], encoding="utf-8") as file:
        return State(os.environ["FISSION_STATE_URL"], json.load(file))


def given_state(handler: Callable[..., Any]) -> Callable[..., Any]:
    """A handler with a parameter named `state` gets it."""
    return functools.partial(handler, state=own_state()) if "state" in inspect.signature(handler).parameters else handler
