"""The address at which one of our servers listens."""

import re

from p4price.errors import InputError


def listening_address(option: str, text: str, example: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(?:\[([^\[\]]+)\]|([^:\[\]]+)):([0-9]{1,5})", text)
    if not parts or int(parts[3]) > 65535:
        raise InputError(f"{option} {text}: write a host and a port, as in {example}")
    return parts[1] or parts[2], int(parts[3])


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
