"""The programs of hosts/bpf/command.bpf.c, which price the sockets of one cgroup."""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from p4price_hosts.native import enum_value, ffi
from p4price_hosts.sender import Sender
from p4price_hosts.tcp import libbpf
from p4price_hosts.tcp.build import NAME_PLACEHOLDER, compiled_object
from p4price_hosts.tcp.fallbacks import Fallback
from p4price_hosts.tcp.leftovers import ALGORITHM_PREFIX
from p4price_hosts.tcp.loader import explained
from p4price_hosts.tcp.sockets import Feedback, PricedTcp

_MAP = "p4price_command"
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
    size, own_size = libbpf.map_info(descriptor).value_size, ffi().sizeof("struct command")
    value = ctypes.create_string_buffer(max(size, own_size))
    libbpf.call("bpf_map_lookup_elem", descriptor, libbpf.key(0), value)
    command = ffi().from_buffer("struct command *", value)
    connections = {
        kind: command.connections[enum_value("feedback", f"FEEDBACK_{kind.name}")]
        for kind in Feedback
    }
    fallbacks = dict.fromkeys(Fallback, 0)
    for cause in Fallback if size == own_size else ():  # another version's may differ
        fallbacks[cause] = command.fallbacks[enum_value("fallback", f"FALLBACK_{cause.name}")]
    return Command(ffi().string(command.label).decode(errors="ignore"), connections, fallbacks)


def running_commands() -> list[Command]:
    """On the whole machine. It needs root."""
    commands = []
    for info in libbpf.all_maps():
        if info.name == _MAP:
            with suppress(FileNotFoundError), libbpf.opened_map(info.id) as descriptor:
                commands.append(read_command(descriptor))
    return [command for command in commands if command.label]


def _write(descriptor: int, policy: Policy) -> None:
    command, params = ffi().new("struct command *"), policy.sender.params()
    command.label = policy.label.encode(errors="replace")[: len(command.label)]
    command.dscp, command.params = policy.dscp, params[0]
    value = bytes(ffi().buffer(command))
    libbpf.call("bpf_map_update_elem", descriptor, libbpf.key(0), value, 0)


def _attach_all(loaded: int, cgroup: int) -> None:
    program = None
    while program := libbpf.library().bpf_object__next_program(loaded, program):
        if libbpf.library().bpf_program__name(program) != _LIBRARY_ONLY:
            hook = libbpf.call("bpf_program__expected_attach_type", program)
            descriptor = libbpf.call("bpf_program__fd", program)
            libbpf.call("bpf_prog_attach", descriptor, cgroup, hook, _ALLOW_OVERRIDE)
