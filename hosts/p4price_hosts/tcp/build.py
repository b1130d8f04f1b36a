"""Compiles hosts/bpf. The result depends on no kernel's headers, so it suits any kernel."""

import hashlib
import platform
from pathlib import Path

from p4price.base.buildcache import cached_build, run_tool, warning_flags
from p4price.base.resources import resource

NAME_PLACEHOLDER = b"XXXXXXX"

_FLAGS = ["-target", "bpf", "-mcpu=v3", "-O2", "-g", "-ffreestanding", "-fno-strict-aliasing"]


def compiled_object(unit: str = "priced_tcp") -> bytes:
    bpf, laws = resource("hosts/bpf"), resource("hosts/laws")

    def build(folder: Path) -> None:
        # Debian keeps <asm/types.h> in a folder that clang searches only for the native target.
        native = f"/usr/include/{platform.machine()}-linux-gnu"
        includes = ["-I", str(laws), "-idirafter", native]
        files = [bpf / f"{unit}.bpf.c", Path("-o"), folder / f"{unit}.o"]
        run_tool(["clang", *_FLAGS, *warning_flags(), *includes, "-c", *files], package="clang")

    return (cached_build("bpf", [unit, *_sources(), *_FLAGS], build) / f"{unit}.o").read_bytes()


def source_digest() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in _sources())).hexdigest()


def _sources() -> list[Path]:
    return sorted([*resource("hosts/bpf").glob("*.[ch]"), *resource("hosts/laws").glob("*.h")])
