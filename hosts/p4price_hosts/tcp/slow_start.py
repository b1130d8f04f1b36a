"""Sets TMD's slow-start bit in the TCP segments that leave an interface."""

import ctypes
import errno
import socket
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from p4price.errors import InputError, UnavailableError
from p4price_hosts.tcp import libbpf
from p4price_hosts.tcp.build import compiled_object
from p4price_hosts.tcp.loader import explained
from p4price_hosts.tcp.requirements import unavailable

_TCX_EGRESS = 47
_TC_INGRESS, _TC_EGRESS = 1, 2
_TC_HOOK = struct.Struct("=QiII4x")  # its size, the interface, the direction and a parent
_TC_OPTIONS = struct.Struct("=Qi4I4x")  # its size, the program, flags, an id, handle and priority


def compiled_marker() -> bytes:
    return compiled_object("slow_start")


@contextmanager
def mark_slow_start(interface: str) -> Iterator[None]:
    """Until the block ends, for every TCP socket and algorithm of this network namespace."""
    if reason := unavailable():
        raise UnavailableError(reason)
    try:
        index = socket.if_nametoindex(interface)
    except (OSError, ValueError):
        known = ", ".join(name for _, name in socket.if_nameindex())
        raise InputError(f"there is no interface {interface!r}; choose from: {known}") from None
    image = compiled_marker()
    with ExitStack() as stack:
        with explained():
            loaded = stack.enter_context(libbpf.opened_object(image))
            libbpf.call("bpf_object__load", loaded)
            _attach(libbpf.programs(loaded)["p4price_start"].descriptor, index, stack)
        yield


def _attach(program: int, interface: int, stack: ExitStack) -> None:
    try:
        libbpf.link(program, interface, _TCX_EGRESS, stack)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        _attach_as_filter(program, interface, stack)


def _attach_as_filter(program: int, interface: int, stack: ExitStack) -> None:
    """Before Linux 6.6 there is no link. The clsact qdisc stays, since others may share it."""
    ingress, egress = (
        _TC_HOOK.pack(_TC_HOOK.size, interface, side, 0) for side in (_TC_INGRESS, _TC_EGRESS)
    )
    with suppress(FileExistsError):
        libbpf.call("bpf_tc_hook_create", egress)
    options = ctypes.create_string_buffer(_TC_OPTIONS.pack(_TC_OPTIONS.size, program, 0, 0, 0, 0))
    libbpf.call("bpf_tc_attach", egress, options)
    *_, program_id, handle, priority = _TC_OPTIONS.unpack_from(options)
    place = _TC_OPTIONS.pack(_TC_OPTIONS.size, 0, 0, 0, handle, priority)

    @stack.callback
    def detach() -> None:
        if _program_at(egress, place) == program_id:  # someone may have replaced it
            libbpf.library().bpf_tc_detach(egress, place)

    if _program_at(ingress, place) == program_id:
        raise UnavailableError(
            f"{socket.if_indextoname(interface)} has an `ingress` qdisc, which sees nothing that "
            "leaves. Before Linux 6.6 the bit needs a `clsact` qdisc in its place."
        )


def _program_at(hook: bytes, place: bytes) -> int | None:
    options = ctypes.create_string_buffer(place)
    if libbpf.library().bpf_tc_query(hook, options) < 0:
        return None
    return int(_TC_OPTIONS.unpack_from(options)[3])
