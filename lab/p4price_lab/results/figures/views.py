"""What senders made of their paths: modes, and estimates of bandwidth."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from p4price_hosts.view import View, all_modes
from p4price_lab.results.figures.flows import MeasuredFlow

# Each figure of an estimate, with the view's field and what to multiply it by.
ESTIMATES = {
    "capacity_mbps": ("capacity", 1e-6),
    "available_mbps": ("available", 1e-6),
    "gamma": ("gamma", 1.0),
    "least_rtt_ms": ("least_rtt", 1e3),
}
VIEW_COLUMNS = ("mode", *ESTIMATES)


def spells(flow: MeasuredFlow, start: float, end: float) -> Iterator[tuple[float, float, View]]:
    """From when until when each view held, within these times."""
    changes = [*flow.trace.views, (flow.stop, View())]
    for (begin, view), (until, _) in pairwise(changes):
        begin, until = max(begin, start), min(until, end, flow.stop)
        if begin < until:
            yield begin, until, view


def estimate_of(view: View) -> dict[str, float]:
    """Empty before the first measurement."""
    values = ((name, getattr(view, field), unit) for name, (field, unit) in ESTIMATES.items())
    return {name: value * unit for name, value, unit in values if value is not None}


def view_row(flow: MeasuredFlow, time: float) -> list[str | float | None]:
    known = bisect_right(flow.trace.views, time, key=lambda change: change[0])
    view = flow.trace.views[known - 1][1] if known else View()
    return [view.mode, *map(estimate_of(view).get, ESTIMATES)]


def view_figures(flow: MeasuredFlow) -> dict[str, Any]:
    """Shares and means of the time after the warm-up, and the timeouts of the whole run."""
    if not flow.trace.views:
        return {}
    modes: dict[str, float] = dict.fromkeys(all_modes(), 0.0)
    sums: Counter[str] = Counter()
    estimated = 0.0
    for begin, until, view in spells(flow, flow.warmup, flow.stop):
        if view.mode:
            modes[view.mode] += until - begin
        if estimate := estimate_of(view):
            estimated += until - begin
            sums.update({name: value * (until - begin) for name, value in estimate.items()})
    figures: dict[str, Any] = {"timeouts": max(view.timeouts for _, view in flow.trace.views)}
    if total := sum(modes.values()):
        figures["modes"] = {mode: time / total for mode, time in modes.items()}
    if estimated:
        figures["estimate"] = {name: total / estimated for name, total in sums.items()}
    return figures
