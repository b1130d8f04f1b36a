"""Runs a scenario in real time, as a Mininet network with real sockets at its hosts.

Each host's agent imports this package, so it imports nothing heavy until it is called.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from p4price_lab.runners.mininet.extras import Extras
from p4price_lab.stopping import Stop

if TYPE_CHECKING:
    from p4price_lab.results.recording import Recording
    from p4price_lab.scenario import Scenario

__all__ = ["run", "started_ahead", "unavailable"]


def unavailable(target: str, scenario: Scenario | None = None) -> str | None:
    """Why this machine cannot run `target`, or this scenario on it. None if it can."""
    from p4price_lab.runners.mininet.requirements import find_obstacle

    return find_obstacle(target, scenario)


def started_ahead() -> AbstractContextManager[None]:
    """Within it, a first `run` finds the sandbox's code loaded, on a core that was idle."""
    from p4price_lab.runners.mininet import sandbox

    return sandbox.started_ahead(f"{__name__}.runner")


def run(
    scenario: Scenario,
    *,
    target: str,
    seed: int,
    progress: Callable[[float], None],
    extras: Extras | None = None,
    stop: Stop | None = None,
) -> Recording:
    """Runs on "builtin" or "bmv2". `progress` is given the seconds of traffic done."""
    from p4price.errors import UnavailableError
    from p4price_hosts import load_priced_tcp
    from p4price_hosts.udp import native
    from p4price_lab.runners.mininet import sandbox
    from p4price_lab.runners.mininet.targets import TARGETS

    TARGETS[target].build()
    transports = {flow.transport for flow in scenario.flows if flow.uses_own_law}
    priced_tcp, warnings = None, []
    with ExitStack() as stack:
        if "tcp" in transports:
            # Loaded out here: no namespace holds eBPF, and older kernels need it to be unloaded.
            try:
                priced_tcp = stack.enter_context(load_priced_tcp())
            except UnavailableError as error:
                reason = str(error).splitlines()[0]
                warnings.append(f"The priced flows ran over UDP in place of TCP: {reason}.")
        if "udp" in transports or warnings or any(flow.is_media for flow in scenario.flows):
            native.library_path()
        warnings += _prepare_slow_start_bit(scenario)
        extras = extras or Extras()
        recording = sandbox.call(
            partial(_record, scenario, target, seed, priced_tcp, extras=extras),
            progress,
            pass_fds=extras.fds,
            passes_interrupt=extras.terminal is not None,
            stop=stop,
        )
    recording.warnings[:0] = warnings
    return recording


def _record(*arguments: Any, **options: Any) -> Recording:
    """So that only the sandbox spends the time to import gRPC."""
    from p4price_lab.runners.mininet.runner import record

    return record(*arguments, **options)


def _prepare_slow_start_bit(scenario: Scenario) -> list[str]:
    """Compiles its eBPF once for all hosts. Warns if that cannot run."""
    import p4price_hosts
    from p4price_hosts.tcp.slow_start import compiled_marker
    from p4price_lab.scenario.marking import markings_of

    if not any(marking.slow_start_bit for marking in markings_of(scenario).values()):
        return []
    if reason := p4price_hosts.unavailable():
        return [f"No packet carried the slow-start bit, so TMD saw only one class: {reason}."]
    compiled_marker()
    return []
