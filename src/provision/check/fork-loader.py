"""A function that loads other functions, each in a fork of the runtime as it is before any load. See forks.ts."""

import asyncio
import base64
import contextlib
import inspect
import io
import os
import select
import signal
import sys
import tempfile
import zipfile
from typing import Any


def _load_and_exit(runtime: Any, filepath: str, entrypoint: str, loop: Any, passed: int) -> None:
    try:
        os.setsid()
        # A fork forgets the running loop, inside which FastAPI's runtime loads code.
        asyncio._set_running_loop(loop)
        runtime._load_v2({"filepath": filepath, "functionName": entrypoint})
        os.write(passed, b"1")
    finally:
        os._exit(0)


def _loads(runtime: Any, order: dict[str, Any]) -> bool:
    with tempfile.TemporaryDirectory(dir=os.path.dirname(__file__)) as folder:
        filepath = os.path.join(folder, "deployarchive")
        archive = io.BytesIO(base64.b64decode(order["literal"]))
        if zipfile.is_zipfile(archive):
            zipfile.ZipFile(archive).extractall(filepath)
        else:
            with open(filepath, "wb") as file:
                file.write(archive.getvalue())
        loop = asyncio._get_running_loop()
        verdict, passed = os.pipe()
        child = os.fork()
        if child == 0:
            _load_and_exit(runtime, filepath, order["entrypoint"], loop, passed)
        os.close(passed)
        has_passed = bool(select.select([verdict], [], [], order["seconds"])[0]) and os.read(verdict, 1) == b"1"
        os.close(verdict)
        # With whatever its top-level code has started.
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)
        return has_passed


async def _fastapi(request: Any) -> dict[str, bool]:
    return {"loads": _loads(request.app, await request.json())}


def _flask() -> dict[str, bool]:
    from flask import current_app, request

    return {"loads": _loads(current_app, request.get_json())}


main = _fastapi if inspect.iscoroutinefunction(sys.modules["__main__"].FuncApp.__call__) else _flask
