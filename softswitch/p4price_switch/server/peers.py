"""Finds the user behind a TCP connection from this machine, with sock_diag(7)."""

import socket
import struct
from ipaddress import IPv4Address, IPv6Address

Endpoint = tuple[IPv4Address | IPv6Address, int]

_NETLINK_SOCK_DIAG = 4
_BY_FAMILY = 20  # the type of the request, and of its answer
_REQUEST_FLAG = 1
_ESTABLISHED = 1
_NO_COOKIE = b"\xff" * 8
_HEADER = struct.Struct("=IHHII")  # nlmsghdr
_ANSWER = struct.Struct("=xB2x48x12xII")  # of inet_diag_msg: the state, the user and the inode


def user_at(near: Endpoint, far: Endpoint) -> int | None:
    """Who made the socket that is connected from `near` to `far`. None if there is none."""
    family = socket.AF_INET if near[0].version == 4 else socket.AF_INET6
    request = struct.pack("=BBxxI", family, socket.IPPROTO_TCP, 1 << _ESTABLISHED)
    request += struct.pack("!HH16s16s4x", near[1], far[1], near[0].packed, far[0].packed)
    request += _NO_COOKIE
    header = _HEADER.pack(_HEADER.size + len(request), _BY_FAMILY, _REQUEST_FLAG, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(header + request)
        answer = kernel.recv(8192)
    if _HEADER.unpack_from(answer)[1] != _BY_FAMILY:
        return None
    state, user, inode = _ANSWER.unpack_from(answer, _HEADER.size)
    # The kernel may answer with a listener, and shows a socket that has been closed as root's.
    return int(user) if state == _ESTABLISHED and inode else None
