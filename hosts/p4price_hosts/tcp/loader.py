"""Loads the eBPF under a name of this run's own, and ties its life to this process."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from p4price.errors import UnavailableError
from p4price_hosts.tcp import leftovers, libbpf
from p4price_hosts.tcp.build import NAME_PLACEHOLDER, compiled_object
from p4price_hosts.tcp.cgroup import open_own_cgroup
from p4price_hosts.tcp.requirements import has_struct_ops_links, unavailable
from p4price_hosts.tcp.sockets import PricedTcp

_CGROUP_HOOKS = {b"p4price_arrive": 0, b"p4price_hello": 3}  # ingress, and TCP's own events
_ATTACH_STRUCT_OPS = 44
_LOG_LINES_SHOWN = 12


@contextmanager
def load_priced_tcp() -> Iterator[PricedTcp]:
    """The handle works in any root process of this one's cgroup, until the block ends."""
    with ExitStack() as stack:
        loaded, handle = _load_for_now(stack)
        with explained():
            _attach_to_cgroup(loaded, stack)
        yield handle


@contextmanager
def load_algorithm() -> Iterator[PricedTcp]:
    """The algorithm alone, for a caller that attaches programs of its own to a cgroup."""
    with ExitStack() as stack:
        yield _load_for_now(stack)[1]


def register_for_good(name: str) -> PricedTcp:
    """With no link, the algorithm outlives this process on every kernel, and needs no pin."""
    with ExitStack() as stack, explained():
        loaded, algorithm = _load(name, False, stack)
        link = libbpf.call("bpf_map__attach_struct_ops", algorithm)
        libbpf.library().bpf_link__disconnect(link)
        libbpf.library().bpf_link__destroy(link)
        return _handle(loaded, name)


@contextmanager
def explained() -> Iterator[None]:
    """Turns libbpf's failure into an error that ends with its log."""
    with libbpf.captured_warnings() as log:
        try:
            yield
        except OSError as error:
            lines = [f"cannot load the eBPF sender: {error.strerror}", *log[-_LOG_LINES_SHOWN:]]
            raise UnavailableError("\n".join(lines)) from error


def _load_for_now(stack: ExitStack) -> tuple[int, PricedTcp]:
    if reason := unavailable():
        raise UnavailableError(reason)
    run = secrets.token_hex(4)[: len(NAME_PLACEHOLDER)]
    name = leftovers.ALGORITHM_PREFIX + run
    leftovers.remove_leftovers()
    linked = has_struct_ops_links()
    if not linked:
        stack.enter_context(leftovers.guarded(run))
    with explained():
        loaded, algorithm = _load(name, linked, stack)
        _register(algorithm, linked, stack)
        return loaded, _handle(loaded, name)


def _load(name: str, linked: bool, stack: ExitStack) -> tuple[int, int]:
    """The object, and its algorithm's map."""
    run = name.removeprefix(leftovers.ALGORITHM_PREFIX)
    image = compiled_object().replace(NAME_PLACEHOLDER, run.encode())
    loaded = stack.enter_context(libbpf.opened_object(image))
    algorithm = libbpf.find_map(loaded, name)
    if linked:
        libbpf.call("bpf_map__set_map_flags", algorithm, leftovers.LINKED)
    libbpf.call("bpf_object__load", loaded)
    return loaded, algorithm


def _handle(loaded: int, name: str) -> PricedTcp:
    storage = libbpf.find_map(loaded, "p4price_sockets")
    return PricedTcp(name, libbpf.map_info(libbpf.call("bpf_map__fd", storage)).id)


def _register(algorithm: int, linked: bool, stack: ExitStack) -> None:
    link = libbpf.call("bpf_map__attach_struct_ops", algorithm)
    stack.callback(libbpf.library().bpf_link__destroy, link)
    descriptor = libbpf.call("bpf_map__fd", algorithm)
    # Before 1.2 libbpf only fills the map in, and its "link" is the map itself.
    if linked and libbpf.call("bpf_link__fd", link) == descriptor:
        _link(descriptor, 0, _ATTACH_STRUCT_OPS, stack)


def _attach_to_cgroup(loaded: int, stack: ExitStack) -> None:
    cgroup = open_own_cgroup()
    try:
        for name, hook in _CGROUP_HOOKS.items():
            program = libbpf.call("bpf_object__find_program_by_name", loaded, name)
            _link(libbpf.call("bpf_program__fd", program), cgroup, hook, stack)
    finally:
        os.close(cgroup)


def _link(source: int, target: int, kind: int, stack: ExitStack) -> None:
    stack.callback(os.close, libbpf.call("bpf_link_create", source, target, kind, None))
