"""The few libbpf calls that we need."""

import ctypes
import functools
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, NamedTuple

from p4price.errors import UnavailableError

_SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "libbpf_set_print": (c_void_p, c_void_p),
    "bpf_object__open_mem": (c_void_p, c_char_p, c_size_t, c_void_p),
    "bpf_object__load": (c_int, c_void_p),
    "bpf_object__close": (None, c_void_p),
    "bpf_object__find_map_by_name": (c_void_p, c_void_p, c_char_p),
    "bpf_object__find_program_by_name": (c_void_p, c_void_p, c_char_p),
    "bpf_object__next_program": (c_void_p, c_void_p, c_void_p),
    "bpf_program__fd": (c_int, c_void_p),
    "bpf_program__name": (c_char_p, c_void_p),
    "bpf_program__expected_attach_type": (c_int, c_void_p),
    "bpf_prog_attach": (c_int, c_int, c_int, c_int, c_uint32),
    "bpf_map__reuse_fd": (c_int, c_void_p, c_int),
    "bpf_map__fd": (c_int, c_void_p),
    "bpf_map__set_map_flags": (c_int, c_void_p, c_uint32),
    "bpf_map__attach_struct_ops": (c_void_p, c_void_p),
    "bpf_link__fd": (c_int, c_void_p),
    "bpf_link__disconnect": (None, c_void_p),
    "bpf_link__destroy": (c_int, c_void_p),
    "bpf_link_create": (c_int, c_int, c_int, c_int, c_void_p),
    "bpf_tc_hook_create": (c_int, c_char_p),
    "bpf_tc_attach": (c_int, c_char_p, c_void_p),
    "bpf_tc_query": (c_int, c_char_p, c_void_p),
    "bpf_tc_detach": (c_int, c_char_p, c_char_p),
    "bpf_map_get_next_id": (c_int, c_uint32, c_void_p),
    "bpf_map_get_fd_by_id": (c_int, c_uint32),
    "bpf_obj_get_info_by_fd": (c_int, c_int, c_void_p, c_void_p),
    "bpf_map_lookup_elem": (c_int, c_int, c_char_p, c_void_p),
    "bpf_map_update_elem": (c_int, c_int, c_char_p, c_char_p, c_uint64),
    "bpf_map_delete_elem": (c_int, c_int, c_char_p),
}
_MAP_INFO = struct.Struct("=6I16s")
_PRINTER = ctypes.CFUNCTYPE(c_int, c_int, c_char_p, c_void_p)
_WARNING = 0


class MapInfo(NamedTuple):
    kind: int
    id: int
    value_size: int
    flags: int
    name: str


@functools.cache
def library() -> ctypes.CDLL:
    try:
        found = ctypes.CDLL("libbpf.so.1", use_errno=True)
    except OSError:
        # Earlier versions cannot read the types of a kernel that is new enough for us.
        raise UnavailableError(
            "libbpf 1.0 or later is not installed: sudo apt-get install libbpf-dev "
            "(Debian 12, Ubuntu 24.04 or later; Ubuntu 22.04 has only 0.5)"
        ) from None
    for function, (result, *arguments) in _SIGNATURES.items():
        getattr(found, function).restype = result
        getattr(found, function).argtypes = arguments
    return found


def call(function: str, *arguments: object) -> int:
    """Calls a function that returns a number or a pointer. Raises OSError if it fails."""
    result: int | None = getattr(library(), function)(*arguments)
    if result is None or result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}: {os.strerror(code)}")
    return result


@contextmanager
def captured_warnings() -> Iterator[list[str]]:
    """Collects what libbpf would have printed, the verifier's log included."""
    lines: list[str] = []
    format_into = ctypes.CDLL(None).vsnprintf
    format_into.argtypes = (c_void_p, c_size_t, c_char_p, c_void_p)

    def collect(level: int, template: bytes, values: int) -> int:
        if level == _WARNING:
            text = ctypes.create_string_buffer(1 << 24 if b"LOG" in template else 1 << 16)
            format_into(text, len(text), template, values)
            lines.extend(text.value.decode(errors="replace").splitlines())
        return 0

    printer = _PRINTER(collect)
    previous = library().libbpf_set_print(printer)
    try:
        yield lines
    finally:
        library().libbpf_set_print(previous)


@contextmanager
def opened_object(image: bytes) -> Iterator[int]:
    loaded = call("bpf_object__open_mem", image, len(image), None)
    try:
        yield loaded
    finally:
        library().bpf_object__close(loaded)


def find_map(loaded: int, name: str) -> int:
    return call("bpf_object__find_map_by_name", loaded, name.encode())


def key(number: int) -> bytes:
    return struct.pack("=i", number)


def map_info(descriptor: int) -> MapInfo:
    raw = ctypes.create_string_buffer(_MAP_INFO.size)
    call("bpf_obj_get_info_by_fd", descriptor, raw, ctypes.byref(c_uint32(len(raw))))
    kind, map_id, _, value_size, _, flags, name = _MAP_INFO.unpack(raw.raw)
    return MapInfo(kind, map_id, value_size, flags, name.rstrip(b"\0").decode())


@contextmanager
def opened_map(map_id: int) -> Iterator[int]:
    descriptor = call("bpf_map_get_fd_by_id", map_id)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def unregister(algorithm: MapInfo) -> None:
    # It may be unregistered already, and only waiting for its last socket to close.
    with suppress(OSError), opened_map(algorithm.id) as descriptor:
        call("bpf_map_delete_elem", descriptor, key(0))


def all_maps() -> list[MapInfo]:
    maps = []
    map_id = c_uint32(0)
    while library().bpf_map_get_next_id(map_id.value, ctypes.byref(map_id)) == 0:
        try:
            with opened_map(map_id.value) as descriptor:
                maps.append(map_info(descriptor))
        except (FileNotFoundError, PermissionError):  # just freed, or guarded by a security module
            continue
    return maps
