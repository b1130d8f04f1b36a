"""The figures of video streams and of calls."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from p4price_lab.results.figures.fairshare import Floats
from p4price_lab.results.figures.flows import MeasuredFlow

PAUSED = 0


def spells(flow: MeasuredFlow) -> Iterator[tuple[float, float, int]]:
    """The start, end and level of each stretch that a stream spent at one level."""
    samples = flow.trace.levels
    changes = samples[:1] + [now for last, now in pairwise(samples) if now.level != last.level]
    ends = [change.time for change in changes[1:]] + [flow.stop] * bool(changes)
    return ((change.time, end, change.level) for change, end in zip(changes, ends, strict=True))


def video_figures(flows: Sequence[MeasuredFlow]) -> dict[str, Any]:
    """After the warm-up. Changes are counted for each stream."""
    time_at: dict[int, float] = {}
    changes = sent = lost = 0
    targets = []
    for flow in flows:
        for number, (start, end, level) in enumerate(spells(flow)):
            if end > flow.warmup:
                time_at[level] = time_at.get(level, 0) + end - max(start, flow.warmup)
                changes += number > 0 and start >= flow.warmup
        if samples := [sample for sample in flow.trace.levels if sample.time >= flow.warmup]:
            targets.append(fmean(sample.target for sample in samples))
            sent += samples[-1].reported - samples[0].reported
            lost += samples[-1].lost - samples[0].lost
    total = sum(time_at.values())
    levels = range(max(time_at) + 1 if total else 0)
    weighted = sum(level * time for level, time in time_at.items())
    return {
        "mean_level": weighted / total if total else None,
        "time_at_level": [time_at.get(level, 0) / total for level in levels],
        "paused": time_at.get(PAUSED, 0) / total if total else None,
        "changes_per_minute": 60 * changes / total if total else None,
        "target_mbps": fmean(targets) / 1e6 if targets else None,
        "loss": lost / sent if sent else None,
    }


def admission_figures(flows: Sequence[MeasuredFlow]) -> dict[str, Any]:
    """Of the calls that arrived after the warm-up and were decided."""
    calls = [
        (call.admitted, call.decided - call.arrival)
        for flow in flows
        for call in flow.trace.calls
        if call.arrival >= flow.warmup and call.decided is not None
    ]
    waits = [wait for admitted, wait in calls if admitted]
    blocked = len(calls) - len(waits)
    return {
        "calls": len(calls),
        "blocked": blocked,
        "blocking": blocked / len(calls) if calls else None,
        "offered_erlang": sum(flow.settings.erlangs or 0 for flow in flows),
        "carried_erlang": sum(_carried(flow) for flow in flows),
        "setup_ms": 1e3 * fmean(waits) if waits else None,
    }


def calls_under_way(flow: MeasuredFlow, times: Floats) -> Floats:
    starts, ends = _talk_times(flow)
    under_way = np.sort(starts).searchsorted(times, "right") - np.sort(ends).searchsorted(times)
    return np.asarray(under_way, dtype=float)


def _talk_times(flow: MeasuredFlow) -> tuple[Floats, Floats]:
    admitted = [call for call in flow.trace.calls if call.admitted]
    starts = np.array([call.decided for call in admitted], dtype=float)
    return starts, np.minimum(starts + [call.holding for call in admitted], flow.stop)


def _carried(flow: MeasuredFlow) -> float:
    """The mean number of calls under way."""
    if (window := flow.window) is None:
        return 0.0
    starts, ends = (np.clip(times, *window) for times in _talk_times(flow))
    return float((ends - starts).sum() / (window[1] - window[0]))
