"""What the lab needs of a machine, and what to tell the user when something is missing."""

import os
import shutil
import socket
import subprocess
from collections import Counter
from pathlib import Path

from p4price_lab.runners.mininet import mininet_package, sandbox
from p4price_lab.runners.mininet.switches import Switches
from p4price_lab.runners.mininet.traffic import MAX_FLOWS_AT_HOST
from p4price_lab.scenario import Scenario

# Each program, and the Debian package that has it.
_TOOLS = {
    "mnexec": "mininet",
    "ifconfig": "net-tools",
    "ip": "iproute2",
    "ethtool": "ethtool",
    "sysctl": "procps",
    "unshare": "util-linux",
    "setpriv": "util-linux",
    "cc": "gcc",
}


def obstacles(switches: type[Switches], scenario: Scenario | None) -> list[str]:
    if basics := list(filter(None, (_privileges(), _packages(), switches.unavailable()))):
        return basics
    found = _namespaces() or (_hosts(scenario) if scenario else None)
    return [found] if found else []


def _privileges() -> str | None:
    if os.geteuid() == 0:
        return None
    return (
        "the lab needs root, to make network namespaces and virtual links and to load its eBPF "
        "senders. Run it with sudo, or use --target ns3, which needs no root."
    )


def _packages() -> str | None:
    path = sandbox.search_path()
    missing = {package for tool, package in _TOOLS.items() if not shutil.which(tool, path=path)}
    if mininet_package.find() is None:
        missing.add("mininet")
    if not missing:
        return None
    return f"the lab needs more packages: sudo apt-get install {' '.join(sorted(missing))}"


def _namespaces() -> str | None:
    trial = subprocess.run(
        [*sandbox.ISOLATE, "ip", "link", "add", "type", "veth"],
        env={"PATH": sandbox.search_path()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if trial.returncode == 0:
        return None
    return (
        f"the lab cannot make a virtual link in a namespace of its own ({trial.stderr.strip()}). "
        "A container needs --privileged for that."
    )


def _hosts(scenario: Scenario) -> str | None:
    if scenario.ip == 6 and not Path("/proc/sys/net/ipv6").exists():
        return "the scenario asks for IPv6, which this kernel has switched off."
    flows_at: Counter[str] = Counter()
    for flow in scenario.flows:
        flows_at.update({flow.source: flow.count, flow.destination: flow.count})
        if max(flows_at[flow.source], flows_at[flow.destination]) > MAX_FLOWS_AT_HOST:
            return f"flow {flow.name} takes a host past the lab's {MAX_FLOWS_AT_HOST:,} flows."
        if flow.has_sender and not flow.law and not _kernel_has(flow.sender):
            loaded = Path("/proc/sys/net/ipv4/tcp_available_congestion_control").read_text()
            return (
                f"flow {flow.name} asks for {flow.sender}, which this kernel lacks. "
                f"It has {', '.join(loaded.split())}."
            )
    return None


def _kernel_has(algorithm: str) -> bool:
    """Asks a socket, because that also loads an algorithm that is a module."""
    with socket.socket() as sock:
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, algorithm.encode())
        except OSError:
            return False
    return True
