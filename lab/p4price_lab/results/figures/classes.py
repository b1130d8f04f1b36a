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
    goodputs = _bulk_goodputs(link, flows)
    for name, figures in classes.items():
        figures["flow_goodput_mbps"] = fmean(goodputs[name]) / 1e6 if goodputs[name] else None
    rate, delay = (classes[name]["flow_goodput_mbps"] for name in link.setup.classes)
    return {
        "k": last.k,
        "d_ms": last.d and 1e3 * last.d,
        "per_flow_ratio": rate / delay if rate is not None and delay else None,
        "classes": classes,
    }


def _bulk_goodputs(link: MeasuredLink, flows: Sequence[MeasuredFlow]) -> dict[str, list[float]]:
    goodputs: dict[str, list[float]] = {name: [] for name in link.classes}
    for flow in flows:
        if flow.settings.is_greedy and flow.mean_goodput is not None:
            name = flow.settings.hops.get((link.trace.source, link.trace.destination))
            if name in goodputs:
                goodputs[name].append(flow.mean_goodput)
    return goodputs
