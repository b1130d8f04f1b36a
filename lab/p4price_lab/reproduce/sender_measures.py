"""The quantities of MCP's and Symbiosis's experiments, taken from a run."""

import math
from collections.abc import Iterator

import numpy as np

from p4price.telemetry import DELAY_BUCKET_EDGES_US
from p4price_lab.reproduce.experiment import Measure
from p4price_lab.reproduce.measures import BOTTLENECK, Span, link_named
from p4price_lab.results.figures.flows import MeasuredFlow
from p4price_lab.results.figures.run import Run
from p4price_lab.results.figures.views import spells


def peak_queue(link: str = BOTTLENECK) -> Measure:
    """The most full packets that any packet found ahead of it after the warm-up, rounded up."""

    def measure(run: Run) -> float:
        measured = link_named(run, link)
        top = max(n for n, packets in enumerate(measured.trace.delay_histogram) if packets)
        packet_us = 8e6 * measured.frame_bytes / measured.rate
        return math.ceil(DELAY_BUCKET_EDGES_US[top + 1] / packet_us)

    return measure


def frame_rate(flow: MeasuredFlow, span: tuple[float, float]) -> float:
    """In bit/s, with the headers."""
    return float(flow.goodput(np.array(span))[0]) / flow.settings.payload_share


def fairness(span: Span = None) -> Measure:
    """The least rate over the greatest, among the bulk flows that run throughout."""

    def measure(run: Run) -> float:
        start, end = span or (run.scenario.warmup, run.scenario.duration)
        running = [flow for flow in _bulk(run) if flow.start <= start and end <= flow.stop]
        rates = [frame_rate(flow, (start, end)) for flow in running]
        return min(rates) / max(rates) if max(rates) else math.nan

    return measure


def time_stable(span: tuple[float, float]) -> Measure:
    """In per cent, for the flow that spent least of this time in MCP's stable mode."""

    def seconds(flow: MeasuredFlow) -> float:
        held = spells(flow, *span)
        return sum(until - begin for begin, until, view in held if view.mode == "stable")

    return lambda run: 100 * min(map(seconds, _bulk(run))) / (span[1] - span[0])


def estimate_error(available_bps: float) -> Measure:
    """In per cent of the true value: the mean over time of the error's size."""

    def measure(run: Run) -> float:
        held = [spell for flow in _bulk(run) for spell in spells(flow, flow.warmup, flow.stop)]
        errors = [100 * abs((view.available or 0) / available_bps - 1) for *_, view in held]
        times = [until - begin for begin, until, _ in held]
        return float(np.average(errors, weights=times))

    return measure


def longest_least_rtt(span: tuple[float, float]) -> Measure:
    """In ms: the longest that any flow takes for its least round trip in this time."""

    def measure(run: Run) -> float:
        held = (view for flow in _bulk(run) for *_, view in spells(flow, *span))
        return 1e3 * max((view.least_rtt for view in held if view.least_rtt), default=math.nan)

    return measure


def timed_out_after(time: float) -> Measure:
    """100 or 0, so that the mean over seeds is the percentage of runs."""

    def has(flow: MeasuredFlow) -> bool:
        before = [view.timeouts for at, view in flow.trace.views if at <= time]
        return flow.trace.views[-1][1].timeouts > max(before, default=0)

    return lambda run: 100.0 * any(map(has, _bulk(run)))


def _bulk(run: Run) -> Iterator[MeasuredFlow]:
    return (flow for flow in run.flows if flow.settings.is_greedy)
