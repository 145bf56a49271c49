"""Serves one function under the contract of Fission's Python runtimes. See ../protocol.ts.

This file has the name of the one in Fission's image, so it shadows a function's own server.py as that one does.
"""

import _host_mounts

# First, because modules such as glob keep their own references to the functions that this replaces.
_host_mounts.mount(("/secrets", "/configs"))

import importlib
import importlib.machinery
import importlib.util
import json
import os
import socket
import sys
import traceback
from collections.abc import Callable
from typing import Any

from _host_dns import resolve_services

SOCKET = "http.sock"
READY_DESCRIPTOR = 4
METHODS = ["GET", "POST", "PUT", "HEAD", "OPTIONS", "DELETE"]


def load_handler(filepath: str, entrypoint: str) -> Callable[..., Any]:
    module_name, _, function_name = entrypoint.rpartition(".")
    if os.path.isdir(filepath):
        sys.path.append(filepath)
        module = importlib.import_module(module_name or "main")
    else:
        loader = importlib.machinery.SourceFileLoader("mod", filepath)
        module = sys.modules["mod"] = importlib.util.module_from_spec(importlib.util.spec_from_loader("mod", loader))
        loader.exec_module(module)
    return getattr(module, function_name or "main")


def print_load_error(error: Exception) -> None:
    """Prints the traceback without the frames of the host and of the import machinery."""
    report = traceback.TracebackException.from_exception(error)
    start = max(index for index, frame in enumerate(report.stack) if frame.filename == __file__) + 1
    frames = report.stack[start:]
    report.stack[:] = [frame for frame in frames if frame.filename != importlib.__file__ and frame.filename[0] != "<"]
    print("".join(report.format()), end="", file=sys.stderr)


def main() -> None:
    framework = importlib.import_module(f"_host_{sys.argv[1]}")
    globals()["FuncApp"] = framework.FuncApp
    framework.FuncApp._load_v2 = lambda _, info: load_handler(info["filepath"], info["functionName"])
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(SOCKET)
    listener.listen(1024)

    specialization = json.load(sys.stdin)
    os.environ.update(specialization["variables"])
    resolve_services(specialization["services"])
    entrypoint = specialization["functionName"] if specialization["envVersion"] > 1 else ""
    try:
        handler = framework.load(lambda: load_handler(specialization["filepath"], entrypoint))
    except Exception as error:
        print_load_error(error)
        sys.exit(1)
    os.write(READY_DESCRIPTOR, b"\n")
    framework.serve(handler, METHODS, listener)


if __name__ == "__main__":
    main()
