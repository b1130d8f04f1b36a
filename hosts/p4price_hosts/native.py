"""The hosts' C types and functions, read from their headers."""

import functools
from typing import Any

from p4price.base.native import bindings
from p4price.base.resources import resource

_HEADERS = (
    *("laws/core/params.h", "bpf/maps.h", "udp/udp.h"),
    *("media/admission.h", "media/video.h", "media/media.h"),
)


@functools.cache
def ffi() -> Any:
    return bindings(*(resource("hosts") / name for name in _HEADERS))


def enum_value(enum: str, name: str) -> int:
    """`name` may be in small letters, and have hyphens."""
    return int(ffi().typeof(f"enum {enum}").relements[name.upper().replace("-", "_")])


def enum_name(enum: str, value: int, prefix: str) -> str:
    return str(ffi().typeof(f"enum {enum}").elements[value]).removeprefix(prefix)
