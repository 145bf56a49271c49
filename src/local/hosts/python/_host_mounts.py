"""Stands in for a pod's volumes, which a process without root cannot mount."""

import builtins
import functools
import io
import os
from collections.abc import Callable
from typing import Any


def mount(prefixes: tuple[str, ...]) -> None:
    """Makes Python's file functions find paths under `prefixes` in the current folder."""
    root = os.getcwd()
    folders = tuple(prefix + "/" for prefix in prefixes)

    def remap(target: Any) -> Any:
        path = os.fspath(target) if isinstance(target, os.PathLike) else target
        return root + path if isinstance(path, str) and (path + "/").startswith(folders) else target

    class Remapped:
        """Not a function, so that like a built-in it stays unbound when a class holds it."""

        def __init__(self, original: Callable[..., Any]) -> None:
            self.original = original
            functools.update_wrapper(self, original)

        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return self.original(*map(remap, args[:1]), *args[1:], **kwargs)

    builtins.open = io.open = Remapped(io.open)
    for name in ("access", "listdir", "lstat", "open", "scandir", "stat"):
        setattr(os, name, Remapped(getattr(os, name)))
