"""All that a point runs on, besides its scenario and seed."""

import hashlib
import os
import platform
import shutil
from importlib import metadata
from importlib.resources import files
from pathlib import Path

import p4price_hosts
from p4price.base.resources import resource
from p4price.errors import UnavailableError
from p4price.pipeline import sources_in_use
from p4price_lab.runners.ns3.build import find_ns3

_PACKAGES = ("p4price", "p4price_hosts", "p4price_lab", "p4price_switch")
_RESOURCES = ("hosts", "softswitch", "topologies/traces")
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".csv", ".h", ".json", ".p4", ".py", ".txtpb")
_NUMERICAL_LIBRARIES = ("numpy", "scipy")


def code_fingerprint() -> str:
    """Changes with the P4 program, a sender's law, or anything else of ours behind a result."""
    packages = (Path(str(files(name))) for name in _PACKAGES)
    return _digest(
        [
            path
            for folder in (*packages, *map(resource, _RESOURCES), sources_in_use())
            for path in sorted(folder.rglob("[!.]*"))
            if path.suffix in _SOURCE_SUFFIXES and path.is_file()
        ]
    )


def platform_of(target: str) -> dict[str, str]:
    """What the target uses of this machine, by names that suit a message."""
    parts = {
        "processor": platform.machine(),
        "Python": ".".join(platform.python_version_tuple()[:2]),
        **{name: metadata.version(name) for name in _NUMERICAL_LIBRARIES},
    }
    if target == "ns3":
        try:
            return parts | {"ns-3": _digest(find_ns3().libraries)}
        except UnavailableError:
            return parts
    parts |= {
        "kernel": f"{platform.release()} {platform.version()}",
        "number of cores": str(len(os.sched_getaffinity(0))),
        "eBPF": "no" if p4price_hosts.unavailable() else "yes",  # without it, UDP stands in
    }
    if target == "bmv2" and (program := shutil.which("simple_switch_grpc")):
        status = os.stat(program)
        parts["BMv2"] = f"{status.st_size} {status.st_mtime_ns}"
    return parts


def conditions(target: str, machine: dict[str, str] | None = None) -> dict[str, str]:
    """Our code, on this machine or on the one that `platform_of` described."""
    return {"p4price": code_fingerprint(), **(machine or platform_of(target))}


def differences(expected: dict[str, str], target: str) -> list[str]:
    found = conditions(target)
    return [name for name in expected | found if expected.get(name) != found.get(name)]


def _digest(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
