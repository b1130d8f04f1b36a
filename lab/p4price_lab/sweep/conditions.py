"""All that a point runs on, besides its scenario and seed."""

import hashlib
import inspect
import platform
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from p4price.base.resources import resource
from p4price.laws import link_laws
from p4price.pipeline import sources_in_use
from p4price_hosts.dispatch import law_inputs
from p4price_hosts.laws import sender_laws
from p4price_lab.runs import TARGETS

_PACKAGES = ("p4price", "p4price_hosts", "p4price_lab", "p4price_switch")
_RESOURCES = ("hosts", "softswitch", "topologies/traces")
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".csv", ".h", ".json", ".p4", ".py", ".txtpb")
_NUMERICAL_LIBRARIES = ("numpy", "scipy")


def code_fingerprint() -> str:
    """Changes with the P4 program, a user's law or sender, or anything of ours behind a result."""
    packages = (Path(str(files(name))) for name in _PACKAGES)
    folders = (*packages, *map(resource, _RESOURCES), sources_in_use())
    found = (path for folder in folders for path in sorted(folder.rglob("[!.]*")))
    digest = hashlib.sha256()
    for path in (*found, *_plug_ins()):
        if path.suffix in _SOURCE_SUFFIXES and path.is_file():
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _plug_ins() -> list[Path]:
    """The declarations of all laws and senders, and the headers beside them, wherever they are."""
    senders = sender_laws().values()
    modules = (Path(inspect.getfile(kind)) for kind in (*link_laws().values(), *map(type, senders)))
    return [*modules, *(path for path in law_inputs() if isinstance(path, Path))]


def platform_of(target: str) -> dict[str, str]:
    """What the target uses of this machine, by names that suit a message."""
    return {
        "processor": platform.machine(),
        "Python": ".".join(platform.python_version_tuple()[:2]),
        **{name: metadata.version(name) for name in _NUMERICAL_LIBRARIES},
        **TARGETS[target].platform(),
    }


def conditions(target: str, machine: dict[str, str] | None = None) -> dict[str, str]:
    """Our code, on this machine or on the one that `platform_of` described."""
    return {"p4price": code_fingerprint(), **(machine or platform_of(target))}
