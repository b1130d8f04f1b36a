"""HOST:PORT, as people type it. An IPv6 address goes in brackets."""

import re

from p4price.errors import InputError

_FORMS = re.compile(r"(?:\[([^\[\]]+)\]|([^:\[\]]*))(?::([^:]*))?")


def split_address(
    text: str, *, default_port: int | None = None, lowest_port: int = 1
) -> tuple[str, int]:
    """The host, without brackets, and the port. Raises ValueError.

    With a `default_port` either part may be left out, and then IPv6 needs no brackets.
    """
    parts = _FORMS.fullmatch(text)
    host, port = (parts[1] or parts[2], parts[3]) if parts else (text, None)
    if default_port is None and not (host and port):
        raise ValueError("write a host and a port")
    port = str(default_port) if port is None else port
    if not re.fullmatch("[0-9]{1,5}", port) or not lowest_port <= int(port) <= 65535:
        raise ValueError(f"the port must be a number from {lowest_port} to 65535")
    return host, int(port)


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def listening_address(option: str, text: str, example: str) -> tuple[str, int]:
    """From a server's option. Port 0 asks for a free one."""
    try:
        return split_address(text, lowest_port=0)
    except ValueError:
        raise InputError(f"{option} {text}: write a host and a port, as in {example}") from None
