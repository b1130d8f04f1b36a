"""What each flow of video or calls plays. It is the same on every target."""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from p4price.base.problems import Problem, quoted
from p4price.base.units import format_rate, format_time
from p4price.errors import InputError
from p4price.settings.describe import counted
from p4price_hosts.media.playlist import MAX_PROBES, Arrival, Playlist, VideoRule
from p4price_hosts.media.trace import Headings, Trace, read_trace
from p4price_lab.scenario.flow import Flow, FlowInstance
from p4price_lab.scenario.media_keys import VIDEO_RULE_KEYS
from p4price_lab.scenario.workload import generator_of

if TYPE_CHECKING:
    from p4price_lab.scenario.scenario import Scenario

MAX_CALLS = 1_000_000


def trace_of(flow: Flow) -> Trace:
    """Read only when it is needed, so that a saved run opens without the file."""
    try:
        status = os.stat(flow.trace) if flow.trace else None
    except (OSError, ValueError):
        status = None  # reading it gives the cause
    return _read(flow.trace, status and (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=16)
def _read(path: str | None, _version: object) -> Trace:
    return read_trace(path)


def beside(flow: Flow, file: str) -> Flow:
    """The flow with its trace's path made absolute, from the folder of the scenario's file."""
    if flow.trace is None:
        return flow
    path = os.path.join(os.path.dirname(file), os.path.expanduser(flow.trace))
    return flow.model_copy(update={"trace": os.path.abspath(path)})


def playlist_of(scenario: "Scenario", instance: FlowInstance, seed: int) -> Playlist:
    flow, index, start, stop, marks_per_s = instance
    trace = trace_of(flow)
    starts = [frame for frame, is_key in enumerate(trace.is_key) if is_key]
    generator = generator_of(flow, index, seed)

    def first_frame() -> int:
        return starts[int(generator.random() * len(starts))]

    arrivals, time = [], start
    if flow.traffic == "video":
        # Streams that start together would otherwise all send their large key frames at once.
        group = trace.interval * len(trace.is_key) / len(starts)
        time += generator.random() * min(group, (stop - start) / 2)
        arrivals.append(Arrival(time, stop - time, first_frame()))
    else:
        while (time := time + generator.expovariate(flow.load / flow.holding)) < stop:
            arrivals.append(Arrival(time, generator.expovariate(1 / flow.holding), first_frame()))
    return _playlist(scenario, flow, marks_per_s, tuple(arrivals), generator.getrandbits(64))


def _playlist(
    scenario: "Scenario",
    flow: Flow,
    marks_per_s: float,
    arrivals: tuple[Arrival, ...] = (),
    seed: int = 0,
) -> Playlist:
    is_video = flow.traffic == "video"
    return Playlist(
        trace_of(flow),
        arrivals,
        scenario.stop_of(flow),
        marks_per_s,
        seed,
        mtu=scenario.mtu,
        ip=scenario.ip,
        level=flow.level,
        video=VideoRule(**{key: getattr(flow, key) for key in VIDEO_RULE_KEYS})
        if is_video
        else None,
        admission="none" if is_video else flow.admission,
        memory=flow.memory,
        probing_time=flow.probing_time,
    )


def media_problems(scenario: "Scenario") -> Iterator[Problem]:
    """Those that need the traces to be read."""
    calls, marks_per_weight = 0.0, scenario.marks_per_weight()
    for index, flow in enumerate(scenario.flows):
        if not flow.is_media:
            continue
        try:
            playlist = _playlist(scenario, flow, flow.weight * marks_per_weight)
        except InputError as error:
            yield Problem(("flows", index, "trace"), str(error))
            continue
        if flow.level > (levels := len(playlist.trace.sizes)):
            yield Problem(("flows", index, "level"), f"the trace has {counted(levels, 'level')}")
        elif playlist.admission in ("probing", "combined") and playlist.threshold < 1 / MAX_PROBES:
            yield Problem(
                ("flows", index, "weight"),
                f"each call would take over {MAX_PROBES} probes; raise the weight",
            )
        if flow.traffic == "calls":
            calls += flow.count * flow.load / flow.holding * (playlist.stop - flow.start)
    if calls > MAX_CALLS:
        yield Problem(("flows",), f"about {calls:.0f} calls; the limit is {MAX_CALLS}")


def describe_media(scenario: "Scenario", flow: Flow, marks_per_s: float) -> str:
    playlist = _playlist(scenario, flow, marks_per_s)
    trace = playlist.trace
    levels = range(1, len(trace.sizes) + 1) if flow.traffic == "video" else [flow.level]
    rates = ", ".join(format_rate(float(f"{8 * trace.rate(level):.3g}")) for level in levels)
    name = os.path.basename(flow.trace) if flow.trace else "the synthetic trace"
    frames = f"{len(trace.is_key)} frames of {format_time(trace.interval)}, {sum(trace.is_key)} key"
    columns = f"; {_columns(trace.headings)}" if flow.trace and trace.headings else ""
    played = f"at {rates}/s from {name} ({frames}{columns})"
    if flow.traffic == "calls":
        limit = f" up to a price of {playlist.threshold:.3g}" if flow.admission != "none" else ""
        return (
            f"{flow.load:g} Erlang of calls of {format_time(flow.holding)} {played}, "
            f"admission {flow.admission}{limit}"
        )
    if not flow.adapt:
        return f"video {played}, held at level {flow.level}"
    extras = [", random increase"] * flow.random_increase + [", may pause"] * flow.pause
    return f"video {played}, weight {flow.weight:g} ({marks_per_s:.6g} marks/s){''.join(extras)}"


def _columns(headings: Headings) -> str:
    parts = [
        f"sizes from {', '.join(map(quoted, headings.levels))}",
        f"types from {quoted(headings.type)}" if headings.type else "no column of types",
        f"times from {quoted(headings.time)}" if headings.time else "no column of times",
    ]
    if headings.ignored:
        parts.append(f"ignoring {', '.join(map(quoted, headings.ignored))}")
    return "; ".join(parts)
