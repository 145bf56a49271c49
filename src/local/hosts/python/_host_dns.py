"""Stands in for the cluster's DNS."""

import re
import socket
from typing import Any

# No listener can have this port, so connecting to it is refused.
CLOSED_PORT = 0


def resolve_services(services: dict[str, dict[str, int]]) -> None:
    """Makes names such as router.fission lead to the loopback port behind that Service."""
    original = socket.getaddrinfo

    def getaddrinfo(host: Any, port: Any, *args: Any, **kwargs: Any) -> Any:
        name = host.decode() if isinstance(host, bytes) else host or ""
        ports = services.get(re.sub(r"\.svc(\.cluster\.local\.?)?$", "", name))
        if ports:
            host, port = "127.0.0.1", ports.get(str(port), CLOSED_PORT)
        return original(host, port, *args, **kwargs)

    socket.getaddrinfo = getaddrinfo
