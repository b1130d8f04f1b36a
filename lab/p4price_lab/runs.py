"""The table of targets, and the one way to run a scenario on any of them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from p4price.errors import InputError, P4PriceError, UnavailableError
from p4price_lab.results.recording import FlowTrace, Recording
from p4price_lab.runners import mininet as emulation
from p4price_lab.runners import ns3 as simulation
from p4price_lab.runners.mininet.extras import Extras
from p4price_lab.scenario import Scenario
from p4price_lab.scenario.host_queues import with_host_queues
from p4price_lab.stopping import Stop


class Target(NamedTuple):
    run: Callable[..., Recording]
    unavailable: Callable[[Scenario | None], str | None]
    real_time: bool  # then runs side by side disturb each other


def _emulated(name: str) -> Target:
    return Target(partial(emulation.run, target=name), partial(emulation.unavailable, name), True)


TARGETS = {
    "builtin": _emulated("builtin"),
    "bmv2": _emulated("bmv2"),
    "ns3": Target(simulation.run, lambda _: simulation.unavailable(), False),
}


def unavailable(target: str, scenario: Scenario | None = None) -> str | None:
    """Why this machine cannot run `target`, or this scenario on it. None if it can."""
    return _find(target).unavailable(scenario)


def check_runnable(scenario: Scenario, target: str) -> None:
    """Raises InputError for what no machine could run, then UnavailableError for this one."""
    _find(target)
    scenario.check_target(target)
    if reason := unavailable(target, scenario):
        raise UnavailableError(f"cannot run on {target}: {reason}")


def run_scenario(
    scenario: Scenario,
    target: str,
    *,
    seed: int | None = None,
    progress: Callable[[float], None] | None = None,
    extras: Extras | None = None,
    stop: Stop | None = None,
) -> Recording:
    """`seed` replaces the scenario's own. `progress` is given the seconds of traffic done.

    Only the real-time targets take `extras`. Only with `stop` can the recording be cut short.
    """
    check_runnable(scenario, target)
    network, hosts = with_host_queues(scenario)
    recording = TARGETS[target].run(
        network,
        seed=scenario.seed if seed is None else seed,
        progress=progress or (lambda _: None),
        stop=stop,
        **({"extras": extras} if extras else {}),
    )
    if (end := recording.cut_short_at) is not None:
        if stop is None:
            raise P4PriceError(f"the run was stopped after {end:.3g} of {scenario.duration:g} s")
        for flow in recording.flows:
            _drop_what_never_ran(flow, end)
    for trace in recording.links:
        trace.source = hosts.get(trace.source, trace.source)
        trace.destination = hosts.get(trace.destination, trace.destination)
    return recording


def _drop_what_never_ran(flow: FlowTrace, end: float) -> None:
    """Transfers and calls are listed from a schedule of the whole run."""
    flow.exchanges = [exchange for exchange in flow.exchanges if exchange.start < end]
    flow.calls = [call for call in flow.calls if call.arrival < end]
    flow.levels = [sample for sample in flow.levels if sample.time <= end]


def _find(target: str) -> Target:
    if target not in TARGETS:
        raise InputError(f"there is no target {target!r}. Choose from {', '.join(TARGETS)}.")
    return TARGETS[target]
