"""Compiles and loads hosts/udp. The structures mirror its udp.h."""

import ctypes
import enum
import functools
import os
import secrets
import socket
import sys
from contextlib import suppress
from ctypes import c_char_p, c_double, c_int32, c_uint32, c_uint64, c_void_p
from pathlib import Path

from p4price.base.buildcache import cached_build, run_tool, warning_flags
from p4price.base.resources import resource
from p4price.errors import UnavailableError
from p4price_hosts.media.native import Average, Plan
from p4price_hosts.media.playlist import ns
from p4price_hosts.sender import Sender
from p4price_hosts.view import RawView

FLAGS = ("-std=gnu11", "-D_GNU_SOURCE", "-O2", "-pthread", "-shared", "-fPIC")
ENDLESS = 2**64 - 1

_NO_FILE = -1
_SO_RCVBUFFORCE = 33
_SOCKET_BUFFER_BYTES = 4 << 20


class State(enum.IntEnum):
    WAITING = 0
    RUNNING = 1
    CHECKING = 2
    LINGERING = 3
    DONE = 4
    SILENCE = 5
    PEER_CLOSED = 6
    SOCKET_FAILED = 7
    FILE_FAILED = 8
    NO_MEMORY = 9
    PEER_UNCHECKED = 10
    BYTES_MISSING = 11


class Report(ctypes.Structure):
    _fields_ = (
        ("state", c_uint32),
        ("error", c_int32),
        ("bytes", c_uint64),
        ("started_ns", c_uint64),
        ("ended_ns", c_uint64),
        ("datagrams", c_uint64),
        ("marked", c_uint64),
        ("repeats", c_uint64),
        ("refused", c_uint64),
        ("rtt_ns", c_uint64),
        ("view", RawView),
        ("is_checked", c_uint32),
        ("is_published", c_uint32),
        ("peer_digest", ctypes.c_uint8 * 32),
        ("peer", ctypes.c_uint8 * 28),
    )

    def peer_address(self) -> tuple[str, int]:
        """The host and port of a sink's sender."""
        raw = bytes(self.peer)
        family = int.from_bytes(raw[:2], sys.byteorder)
        host = socket.inet_ntop(family, raw[4:8] if family == socket.AF_INET else raw[8:24])
        return host.removeprefix("::ffff:") if "." in host else host, int.from_bytes(
            raw[2:4], "big"
        )


class _SourceConfig(ctypes.Structure):
    _fields_ = (
        ("socket", c_int32),
        ("input", c_int32),
        ("label", c_uint32),
        ("mtu", c_uint32),
        ("total_bytes", c_uint64),
        ("duration_ns", c_uint64),
        ("timeout_ns", c_uint64),
    )


class _SinkConfig(ctypes.Structure):
    _fields_ = (
        ("socket", c_int32),
        ("output", c_int32),
        ("timeout_ns", c_uint64),
        ("key", ctypes.c_uint8 * 16),
        ("arrivals", ctypes.POINTER(c_uint64)),
        ("labels", c_uint64),
    )


_SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "p4u_loop_new": (c_void_p, []),
    "p4u_add_source": (c_void_p, [c_void_p, ctypes.POINTER(_SourceConfig), c_char_p]),
    "p4u_add_sink": (c_void_p, [c_void_p, ctypes.POINTER(_SinkConfig)]),
    "p4u_add_player": (c_void_p, [c_void_p, c_int32, ctypes.POINTER(Plan), c_uint64]),
    "p4u_add_listener": (c_void_p, [c_void_p, c_int32]),
    "p4u_loop_run": (None, [c_void_p, c_uint64]),
    "p4u_loop_run_for_ever": (None, [c_void_p]),
    "p4u_read_report": (None, [c_void_p, ctypes.POINTER(Report)]),
    "p4u_give_digest": (None, [c_void_p, c_char_p, c_int32]),
    "p4u_remove": (None, [c_void_p]),
    "p4u_loop_free": (None, [c_void_p]),
    "p4m_observe": (None, [ctypes.POINTER(Average), c_uint64, c_double, c_double]),
    "p4m_price": (c_double, [ctypes.POINTER(Average), c_uint64, c_double]),
    "p4m_packets": (c_double, [ctypes.POINTER(Average), c_uint64]),
    "p4m_probe_count": (c_uint32, [c_double]),
}


def sources() -> list[Path]:
    """The C files and their headers."""
    folders = (resource(f"hosts/{name}") for name in ("udp", "transport", "media", "laws"))
    return sorted(path for folder in folders for path in folder.glob("*.[ch]"))


def library_path() -> Path:
    files = sources()

    def build(folder: Path) -> None:
        units = [path for path in files if path.suffix == ".c"]
        run_tool(["cc", *FLAGS, *warning_flags(), *units, "-o", folder / "udp.so"], package="gcc")

    return cached_build("udp", [*files, *FLAGS], build) / "udp.so"


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(library_path()), use_errno=True)
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def _checked(pointer: int | None) -> int:
    if pointer is None:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return pointer


def open_socket(family: int) -> socket.socket:
    """With room for what arrives while the loop is kept waiting, as far as the machine allows."""
    sock = socket.socket(family, socket.SOCK_DGRAM)
    for option in (socket.SO_RCVBUF, _SO_RCVBUFFORCE):
        with suppress(PermissionError):
            sock.setsockopt(socket.SOL_SOCKET, option, _SOCKET_BUFFER_BYTES)
    return sock


def new_key() -> bytes:
    """For a sink's tokens."""
    return secrets.token_bytes(16)


class End:
    """A source or a sink. Close it before its socket and its loop."""

    def __init__(self, pointer: int | None) -> None:
        self._pointer = _checked(pointer)

    def report(self) -> Report:
        report = Report()
        library().p4u_read_report(self._pointer, report)
        return report

    def give_digest(self, digest: bytes, *, is_published: bool = False) -> None:
        library().p4u_give_digest(self._pointer, digest, is_published)

    def close(self) -> None:
        """Call this once. It ends a transfer that is under way, and tells the peer."""
        library().p4u_remove(self._pointer)


class Loop:
    """Times are seconds, and files are descriptors. udp.h explains the arguments."""

    def __init__(self) -> None:
        self._pointer = _checked(library().p4u_loop_new())

    def add_source(
        self,
        sock: socket.socket,
        sender: Sender,
        *,
        mtu: int,
        file: int | None = None,
        label: int = 0,
        size: int = ENDLESS,
        duration: float = 0,
        timeout: float = 0,
    ) -> End:
        file = _NO_FILE if file is None else file
        config = _SourceConfig(sock.fileno(), file, label, mtu, size, ns(duration), ns(timeout))
        try:
            return End(library().p4u_add_source(self._pointer, config, sender.pack()))
        except PermissionError:
            raise UnavailableError(
                "the kernel refuses the explicit price's IP option: sending it needs root or "
                "CAP_NET_RAW. With the signal 'ecn', an epf port marks the packets instead."
            ) from None

    def add_sink(
        self,
        sock: socket.socket,
        *,
        file: int | None = None,
        timeout: float = 0,
        key: bytes | None = None,
        arrivals: "ctypes.Array[c_uint64] | None" = None,
    ) -> End:
        """The caller keeps `arrivals` alive."""
        config = _SinkConfig(sock.fileno(), _NO_FILE if file is None else file, ns(timeout))
        config.key[:] = key or new_key()
        if arrivals is not None:
            config.arrivals, config.labels = arrivals, len(arrivals)
        return End(library().p4u_add_sink(self._pointer, config))

    def add_player(self, sock: socket.socket, plan: Plan, epoch: float) -> End:
        """The caller keeps `plan` alive. Its times count from `epoch`, on time.monotonic()."""
        return End(library().p4u_add_player(self._pointer, sock.fileno(), plan, ns(epoch)))

    def add_listener(self, sock: socket.socket) -> End:
        return End(library().p4u_add_listener(self._pointer, sock.fileno()))

    def run(self, seconds: float) -> None:
        """Returns early after a signal, or once some end has changed its state."""
        library().p4u_loop_run(self._pointer, ns(seconds))

    def run_for_ever(self) -> None:
        """For a thread of its own, which then never waits for Python's global lock."""
        library().p4u_loop_run_for_ever(self._pointer)

    def close(self) -> None:
        library().p4u_loop_free(self._pointer)
