"""Builds native.c, and runs its endless loops in threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import CDLL, byref, c_bool, c_char_p, c_double, c_uint32, c_void_p
from functools import cache
from pathlib import Path

from p4price.base.buildcache import cached_build, run_tool, warning_flags
from p4price.base.resources import resource
from p4price.errors import P4PriceError

_SIGNATURES = {
    "time_pipeline": (c_double, [c_void_p, c_char_p, c_uint32, c_uint32, c_uint32]),
    "forward": (c_bool, [c_char_p, c_char_p, c_void_p]),
    "send_frames": (c_bool, [c_char_p, c_char_p, c_uint32, c_double, c_void_p]),
}


@cache
def library() -> CDLL:
    source, runtime = Path(__file__).with_suffix(".c"), resource("softswitch/runtime")

    def build(folder: Path) -> None:
        flags = ["-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", *warning_flags()]
        run_tool(["cc", *flags, "-I", runtime, source, "-o", folder / "bench.so"], package="gcc")

    folder = cached_build("bench", [source, runtime / "p4sw_pipeline.h"], build)
    loaded = CDLL(str(folder / "bench.so"))
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


@contextmanager
def running(loop: Callable[..., bool], *arguments: object) -> Iterator[None]:
    stop, outcome = c_bool(False), []
    thread = threading.Thread(target=lambda: outcome.append(loop(*arguments, byref(stop))))
    thread.start()
    try:
        yield
    finally:
        stop.value = True
        thread.join()
    if outcome != [True]:
        raise P4PriceError("cannot open a packet socket")
