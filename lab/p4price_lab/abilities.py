"""What p4price can do on this machine, asked of the same checks that a run makes."""

from collections.abc import Callable
from typing import NamedTuple

import p4price_hosts
from p4price.base.buildcache import check_cache, missing_tool
from p4price.errors import P4PriceError
from p4price.pipeline import find_compiler, load_pipeline
from p4price_lab.runs import TARGETS


class Ability(NamedTuple):
    name: str
    obstacles: list[str]  # each says how to remove it


def target_abilities() -> list[Ability]:
    common = (_failure(load_pipeline), _failure(check_cache))
    return [
        _ability(f"the {name} target: {target.purpose}", *common, *target.obstacles(None))
        for name, target in TARGETS.items()
    ]


def other_abilities() -> list[Ability]:
    no_ebpf = p4price_hosts.unavailable()
    return [
        _ability(
            "priced senders in kernel TCP",
            no_ebpf and f"{no_ebpf}. Until then, the lab uses the UDP sender.",
        ),
        _ability(
            "Accurate ECN in the kernel",
            None
            if p4price_hosts.has_accurate_ecn()
            else "it needs Linux 7.0. Without it, our eBPF at the receiver echoes each mark.",
        ),
        _ability("send and recv, over UDP", missing_tool("cc", package="gcc")),
        _ability("changing the P4", _failure(find_compiler)),
    ]


def _ability(name: str, *obstacles: str | None) -> Ability:
    return Ability(name, [obstacle for obstacle in obstacles if obstacle])


def _failure(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except P4PriceError as error:
        return str(error)
    return None
