"""Python's view of C, made from the real headers, so that no layout is written twice.

cffi's ABI mode needs no Python headers. It works layouts out for itself, so the C compiler is
asked to confirm each of them. The result is cached, and loads without parsing any C.
"""

import re
import runpy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from p4price.base.buildcache import cached_build, run_tool

# cffi knows these headers' types, and cannot parse the headers themselves.
_KNOWN_HEADERS = ("stdbool.h", "stddef.h", "stdint.h")
_PREPROCESS = ("cc", "-E", "-dD", "-P", "-undef", "-nostdinc", "-D__attribute__(x)=", "-xc")
_NOT_A_NUMBER = re.compile(r"^#(?!define [A-Z]\w* -?(0x[0-9a-f]+|\d+)$).*", re.MULTILINE)


def bindings(*headers: Path, depends: Sequence[Path] = ()) -> Any:
    """An FFI with the headers' types, functions and plain numbers. `depends` is what they include.

    They may hold only declarations, and include only each other and _KNOWN_HEADERS.
    """
    includes = [word for header in headers for word in ("-include", str(header))]

    def build(folder: Path) -> None:
        from cffi import FFI
        from cffi.recompiler import make_py_source

        empty = folder / "empty"
        empty.mkdir()
        for name in _KNOWN_HEADERS:
            (empty / name).touch()
        text = run_tool([*_PREPROCESS, f"-I{empty}", *includes, empty / name], package="gcc")
        ffi = FFI()
        ffi.cdef(_NOT_A_NUMBER.sub("", text))
        make_py_source(ffi, "bindings", str(folder / "bindings.py"))
        (folder / "layouts.c").write_text("".join(_assertions(ffi)))
        run_tool(["cc", "-fsyntax-only", *includes, folder / "layouts.c"], package="gcc")

    folder = cached_build("bindings", [*headers, *depends, Path(__file__)], build)
    return runpy.run_path(str(folder / "bindings.py"))["ffi"]


def _assertions(ffi: Any) -> Iterator[str]:
    _, structs, unions = ffi.list_types()
    for name in (*(f"struct {name}" for name in structs), *(f"union {name}" for name in unions)):
        if fields := ffi.typeof(name).fields:  # an opaque type has none
            yield f'_Static_assert(sizeof({name}) == {ffi.sizeof(name)}, "{name}");\n'
            for key, field in fields:
                offset = f"__builtin_offsetof({name}, {key})"
                yield f'_Static_assert({offset} == {field.offset}, "{name}: {key}");\n'


def nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)
