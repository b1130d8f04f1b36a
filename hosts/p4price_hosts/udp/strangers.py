"""Who may send to a receiver."""

import ipaddress
import os
import socket
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from p4price.base.files import invoker

_NETWORK = Path("/proc/thread-self/net")
_Host = ipaddress.IPv4Address | ipaddress.IPv6Address


def why_unwelcome(host: str, port: int, expected: Collection[str]) -> str | None:
    """With no `expected` hosts, all are welcome but this machine's other users."""
    peer = _host(host)
    if expected:
        return None if peer in map(_host, expected) else "--from names another host"
    if not _is_local(peer):
        return None
    ours = {0, os.geteuid(), *(invoker() or ())[:1]}
    owners = set(_owners(peer, port))
    if owners and owners <= ours:
        return None
    whose = "another user" if owners else "an unknown user"
    return f"it belongs to {whose} of this machine (--from {host} would let it in)"


def _host(text: str | bytes) -> _Host:
    address = ipaddress.ip_address(text.partition("%")[0] if isinstance(text, str) else text)
    return getattr(address, "ipv4_mapped", None) or address


def _is_local(peer: _Host) -> bool:
    if peer.is_loopback:
        return True
    if peer.version == 6:
        rows = (_NETWORK / "if_inet6").read_text().splitlines()
        return any(row.startswith(peer.packed.hex()) for row in rows)
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        # Connecting sends nothing. Only to an address of ours is the source that very address.
        return not sock.connect_ex((str(peer), 9)) and _host(sock.getsockname()[0]) == peer


def _owners(peer: _Host, port: int) -> Iterator[int]:
    """Of the sockets that could have sent from there. The columns are in proc_net(5)."""
    for table in filter(Path.exists, (_NETWORK / "udp", _NETWORK / "udp6")):
        for row in table.read_text().splitlines()[1:]:
            cells = row.split()
            digits, _, bound_port = cells[1].partition(":")
            words = (int(digits[at : at + 8], 16) for at in range(0, len(digits), 8))
            bound = _host(b"".join(word.to_bytes(4, sys.byteorder) for word in words))
            if int(bound_port, 16) == port and (bound == peer or bound.is_unspecified):
                yield int(cells[7])
