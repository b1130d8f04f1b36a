"""Compiles hosts/bpf. The result depends on no kernel's headers, so it suits any kernel."""

import hashlib
import platform
from pathlib import Path

from p4price.base.buildcache import cached_build, run_tool, warning_flags
from p4price.base.resources import resource
from p4price_hosts.dispatch import law_includes, law_inputs
from p4price_hosts.tcp.leftovers import ALGORITHM_PREFIX

NAME_PLACEHOLDER = b"XXXXXXX"

_FLAGS = ["-target", "bpf", "-mcpu=v3", "-O2", "-g", "-ffreestanding", "-fno-strict-aliasing"]


def compiled_object(unit: str) -> bytes:
    def build(folder: Path) -> None:
        # Debian keeps <asm/types.h> in a folder that clang searches only for the native target.
        native = f"/usr/include/{platform.machine()}-linux-gnu"
        includes = [*law_includes(), "-idirafter", native]
        files = [resource(f"hosts/bpf/{unit}.bpf.c"), Path("-o"), folder / f"{unit}.o"]
        run_tool(["clang", *_FLAGS, *warning_flags(), *includes, "-c", *files], package="clang")

    return (cached_build("bpf", [unit, *_sources(), *_FLAGS], build) / f"{unit}.o").read_bytes()


def object_for(algorithm: str, unit: str) -> bytes:
    """The compiled unit, with that algorithm's name in it."""
    run = algorithm.removeprefix(ALGORITHM_PREFIX)
    return compiled_object(unit).replace(NAME_PLACEHOLDER, run.encode())


def source_digest() -> str:
    parts = (each.read_bytes() if isinstance(each, Path) else each.encode() for each in _sources())
    return hashlib.sha256(b"".join(parts)).hexdigest()


def _sources() -> list[Path | str]:
    return [*sorted(resource("hosts/bpf").glob("*.[ch]")), *law_inputs()]
