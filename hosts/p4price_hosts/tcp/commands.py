"""The programs of hosts/bpf/command.bpf.c, which price the sockets of one cgroup."""

import ctypes
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from p4price_hosts.sender import PARAMS, Sender
from p4price_hosts.tcp import libbpf
from p4price_hosts.tcp.build import NAME_PLACEHOLDER, compiled_object
from p4price_hosts.tcp.fallbacks import Fallback
from p4price_hosts.tcp.leftovers import ALGORITHM_PREFIX
from p4price_hosts.tcp.loader import explained
from p4price_hosts.tcp.sockets import Feedback, PricedTcp

_MAP = "p4price_command"
_LABEL_BYTES = 128
# `struct command`: the part that every version has, and the whole.
_HEAD = struct.Struct(f"={_LABEL_BYTES}s{len(Feedback)}Q")
_COMMAND = struct.Struct(f"{_HEAD.format}{len(Fallback)}QQ{PARAMS.size}s")
_LIBRARY_ONLY = b"p4price_hello"  # p4price_tcp does its work here
# A cgroup below that has programs of its own runs only those: the innermost `exec` wins.
_ALLOW_OVERRIDE = 1


@dataclass(frozen=True)
class Policy:
    """What a command's sockets are given. A `dscp` of 0 leaves the choice to the sender."""

    sender: Sender
    dscp: int = 0
    label: str = "a command"  # for `p4price host status`


@dataclass(frozen=True)
class Command:
    label: str
    connections: dict[Feedback, int]  # but for those whose program chose their algorithm
    fallbacks: dict[Fallback, int]


@contextmanager
def attached(tcp: PricedTcp, cgroup: int, policy: Policy) -> Iterator[int]:
    """Gives a descriptor for `read_command`. The programs stay for as long as the cgroup."""
    run = tcp.algorithm.removeprefix(ALGORITHM_PREFIX).encode()
    image = compiled_object("command").replace(NAME_PLACEHOLDER, run)
    with ExitStack() as stack:
        with explained():
            loaded = stack.enter_context(libbpf.opened_object(image))
            sockets = libbpf.find_map(loaded, "p4price_sockets")
            with libbpf.opened_map(tcp.storage_id) as storage:
                libbpf.call("bpf_map__reuse_fd", sockets, storage)
            libbpf.call("bpf_object__load", loaded)
            descriptor = libbpf.call("bpf_map__fd", libbpf.find_map(loaded, _MAP))
            _write(descriptor, policy)
            _attach_all(loaded, cgroup)
        # Sockets that are still closing keep the map, which must not pass for a running command.
        stack.callback(_write, descriptor, Policy(policy.sender, policy.dscp, label=""))
        yield descriptor


def read_command(descriptor: int) -> Command:
    value = ctypes.create_string_buffer(libbpf.map_info(descriptor).value_size)
    libbpf.call("bpf_map_lookup_elem", descriptor, libbpf.key(0), value)
    label, *connections = _HEAD.unpack_from(value)
    fallbacks = dict.fromkeys(Fallback, 0)
    if len(value) == _COMMAND.size:  # and not another version's
        counts = struct.unpack_from(f"={len(Fallback)}Q", value, _HEAD.size)
        fallbacks.update(zip(Fallback, counts, strict=True))
    text = label.rstrip(b"\0").decode(errors="ignore")
    return Command(text, dict(zip(Feedback, connections, strict=True)), fallbacks)


def running_commands() -> list[Command]:
    """On the whole machine. It needs root."""
    commands = []
    for info in libbpf.all_maps():
        if info.name == _MAP and info.value_size >= _HEAD.size:
            with suppress(FileNotFoundError), libbpf.opened_map(info.id) as descriptor:
                commands.append(read_command(descriptor))
    return [command for command in commands if command.label]


def _write(descriptor: int, policy: Policy) -> None:
    label, counts = policy.label.encode(errors="replace"), [0] * (len(Feedback) + len(Fallback))
    value = _COMMAND.pack(label, *counts, policy.dscp, policy.sender.pack())
    libbpf.call("bpf_map_update_elem", descriptor, libbpf.key(0), value, 0)


def _attach_all(loaded: int, cgroup: int) -> None:
    program = None
    while program := libbpf.library().bpf_object__next_program(loaded, program):
        if libbpf.library().bpf_program__name(program) != _LIBRARY_ONLY:
            hook = libbpf.call("bpf_program__expected_attach_type", program)
            descriptor = libbpf.call("bpf_program__fd", program)
            libbpf.call("bpf_prog_attach", descriptor, cgroup, hook, _ALLOW_OVERRIDE)
