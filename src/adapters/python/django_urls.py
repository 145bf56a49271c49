"""Django puts the prefix before a relative STATIC_URL once, and that may be at start-up, when no route is known."""

import sys
from typing import Any


def _prefixed(name: str) -> property:
    def get(settings: Any) -> Any:
        value = getattr(settings._wrapped, name)
        return value and settings._add_script_prefix(value)

    return property(get)


def follow_prefix() -> None:
    from django.conf import LazySettings, settings

    if not settings.configured or not hasattr(LazySettings, "_add_script_prefix"):
        return
    frozen = {name: getattr(settings, name) for name in ("STATIC_URL", "MEDIA_URL")}
    for name in frozen:
        setattr(LazySettings, name, _prefixed(name))

    from django.core.files.storage import FileSystemStorage

    def base_url(storage: Any) -> Any:
        """A storage keeps the setting as it was when the storage was made."""
        is_static = isinstance(storage, getattr(sys.modules.get("django.contrib.staticfiles.storage"), "StaticFilesStorage", ()))
        name = "STATIC_URL" if is_static else "MEDIA_URL"
        own = storage._base_url
        if own is None or (frozen[name] and own.endswith(frozen[name]) and own.startswith("/")):
            return getattr(settings, name)
        return own if own.endswith("/") else own + "/"

    FileSystemStorage.base_url = property(base_url)
