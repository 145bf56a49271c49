"""Gives code the package's copy of a library that the image has too. The runtime puts the package last on the path."""

import importlib
import os
import sys
import sysconfig
from collections.abc import Collection

# These are serving the present request, and some cannot be loaded twice.
SERVER = ("__main__", "_fission", "bjoern", "gevent", "greenlet", "server", "uvicorn", "zope")


def has(package: str, module: str) -> bool:
    return any(os.path.isfile(os.path.join(package, name)) for name in (f"{module}.py", f"{module}/__init__.py"))


def prefer_own(package: str, kept: Collection[str] = ()) -> None:
    """The standard library stays first. What the runtime has imported goes on with the copies that it holds."""
    libraries = sysconfig.get_path("purelib")
    sys.path.insert(sys.path.index(libraries) if libraries in sys.path else 0, package)
    tops = {name.partition(".")[0] for name in sys.modules} - {*SERVER, *kept, *getattr(sys, "stdlib_module_names", ())}
    replaced = {top for top in tops if has(package, top)}
    for name in [name for name in sys.modules if name.partition(".")[0] in replaced]:
        del sys.modules[name]
    importlib.invalidate_caches()
