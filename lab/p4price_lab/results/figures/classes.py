"""The figures of a port that divides its traffic between two classes."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from p4price_lab.results.figures.flows import MeasuredFlow
from p4price_lab.results.figures.links import MeasuredLink


def class_figures(link: MeasuredLink, flows: Sequence[MeasuredFlow]) -> dict[str, Any]:
    """The keys that a link gains from its service. A FIFO gains none."""
    if not link.classes:
        return {}
    last = link.trace.samples[-1]
    classes = {name: part.queue_figures() for name, part in link.classes.items()}
    if not link.setup.is_divided:
        return {"k": last.k, "classes": classes}
    hop = link.trace.source, link.trace.destination
    for name, figures in classes.items():
        bulk = (f for f in flows if f.settings.is_greedy and f.settings.hops.get(hop) == name)
        goodputs = [flow.mean_goodput for flow in bulk if flow.mean_goodput is not None]
        figures["flow_goodput_mbps"] = fmean(goodputs) / 1e6 if goodputs else None
    rate, delay = (classes[name]["flow_goodput_mbps"] for name in link.setup.classes)
    return {
        "k": last.k,
        "d_ms": last.d and 1e3 * last.d,
        "per_flow_ratio": rate / delay if rate is not None and delay else None,
        "classes": classes,
    }
