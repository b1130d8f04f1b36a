"""Who may change the switch: its own users, or those with a certificate, unless told otherwise."""

import os
import socket
from collections.abc import Callable, Collection
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any
from urllib.parse import unquote

import grpc

from p4price.base.addresses import join_address, split_address
from p4price.base.files import invoker
from p4price.errors import InputError
from p4price_switch.server.peers import user_at

Address = IPv4Address | IPv6Address

# Every other method is guarded. A stream is too, since it can unseat the controller.
_READ_ONLY = {
    "/p4.v1.P4Runtime/Capabilities",
    "/p4.v1.P4Runtime/GetForwardingPipelineConfig",
    "/p4.v1.P4Runtime/Read",
    "/p4price.TrafficManager/GetStats",
}


class LocalUsers(grpc.ServerInterceptor):  # type: ignore[misc]
    """Lets root, the switch's user, the user who typed sudo and `users` write. Others may read.

    Raises InputError for a host that other machines can reach, where users cannot be told apart.
    """

    def __init__(self, host: str, tcp_port: int, users: Collection[int]) -> None:
        self.tcp_port = tcp_port  # to be set again, if the server picks one
        self._users = {0, os.geteuid(), *users}
        if os.geteuid() == 0 and (sudoer := invoker()):
            self._users.add(sudoer[0])
        found = socket.getaddrinfo(host, tcp_port, type=socket.SOCK_STREAM)
        self._addresses = {_address(str(place[0])) for *_, place in found}
        if host.lower() == "localhost":  # gRPC takes both, whatever /etc/hosts says
            self._addresses |= {ip_address("127.0.0.1"), ip_address("::1")}
        if not all(address.is_loopback for address in self._addresses):
            raise InputError(
                f"--grpc-server-addr {join_address(host, tcp_port)}: any host that reaches it "
                "could program the switch. Check clients with --grpc-server-cacert, "
                "--grpc-server-cert and --grpc-server-key, or give --allow-anyone."
            )

    def intercept_service(self, continuation: Callable[[Any], Any], call: Any) -> Any:
        handler = continuation(call)
        if handler is None or call.method in _READ_ONLY:
            return handler
        kinds = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
        (kind,) = (kind for kind in kinds if getattr(handler, kind))

        def guarded(request: Any, context: Any) -> Any:
            self._check(context)
            return getattr(handler, kind)(request, context)

        make_handler = getattr(grpc, f"{kind}_rpc_method_handler")
        return make_handler(guarded, handler.request_deserializer, handler.response_serializer)

    def _check(self, context: Any) -> None:
        """At each call, since a port that one user has closed may be another's next."""
        host, port = split_address(unquote(context.peer()).partition(":")[2])
        peer = _address(host)
        ours = (address for address in self._addresses if address.version == peer.version)
        users = {user_at((peer, port), (address, self.tcp_port)) for address in ours} - {None}
        if not users or not users <= self._users:
            caller = f"user {users.pop()}" if users else "a user whom the kernel does not name"
            context.abort(
                grpc.StatusCode.PERMISSION_DENIED,
                f"this switch is not open to {caller}: its owner can add users with --allow-user",
            )


def _address(text: str) -> Address:
    address = ip_address(text.partition("%")[0])
    return (address.ipv4_mapped if isinstance(address, IPv6Address) else None) or address
