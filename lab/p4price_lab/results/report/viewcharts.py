"""The report's section on MCP's modes and Symbiosis's estimates."""

from collections.abc import Callable, Iterator
from statistics import fmean

import numpy as np

from p4price_hosts.view import all_modes
from p4price_lab.results.figures.flows import MeasuredFlow
from p4price_lab.results.figures.grouping import Figures, group_flows
from p4price_lab.results.figures.run import Run
from p4price_lab.results.figures.views import estimate_of, spells
from p4price_lab.results.report.chart import COLOURS, Chart, Scale, Series
from p4price_lab.results.report.flowcharts import middles
from p4price_lab.results.report.linkcharts import over_time
from p4price_lab.results.report.page import Section
from p4price_lab.results.report.tables import Table
from p4price_lab.results.wording import number, percent

_ROWS = 40
_BINS = 200
_ESTIMATE_COLUMNS = {
    "capacity_mbps": "Capacity, Mb/s",
    "available_mbps": "Available, Mb/s",
    "gamma": "γ",
    "least_rtt_ms": "Least RTT, ms",
}


def view_sections(run: Run) -> Iterator[Section]:
    if flows := [flow for flow in run.flows if any(view.mode for _, view in flow.trace.views)]:
        yield Section(
            "MCP's modes",
            "A new flow scales up, fairs with the others for seven cycles, enhances, smooths, and "
            "then holds a stable rate. The table has each mode's part of the time after the "
            "warm-up.",
            [_table(run, "modes", {mode: mode.capitalize() for mode in all_modes()}, percent)],
            [_mode_chart(run, flows)],
        )
    if flows := [flow for flow in run.flows if any(view.gamma for _, view in flow.trace.views)]:
        shown = flows[: len(COLOURS)]
        note = f"The first {len(shown)} of {len(flows):,} flows." if flows != shown else ""
        titles = {"available_mbps": "Available bandwidth (Mb/s)", "gamma": "Competition factor γ"}
        yield Section(
            "What Symbiosis measured",
            "The available bandwidth is the capacity less all other traffic, in whole frames. "
            "The table has means of the time after the warm-up.",
            [_table(run, "estimate", _ESTIMATE_COLUMNS, number)],
            [_estimate_chart(run, shown, name, title, note) for name, title in titles.items()],
        )


def _table(run: Run, key: str, columns: dict[str, str], show: Callable[[float], str]) -> Table:
    flows: list[Figures] = [flow for flow in run.summary["flows"] if key in flow]
    rows = [
        [label, *(show(fmean(flows[n][key][name] for n in members)) for name in columns)]
        for label, members in group_flows(flows, _ROWS).items()
    ]
    return Table("", ["Flow", *columns.values()], rows)


def _mode_chart(run: Run, flows: list[MeasuredFlow]) -> Chart:
    edges = np.linspace(0, run.duration, _BINS + 1)
    seconds = {mode: np.zeros(_BINS) for mode in all_modes()}
    for flow in flows:
        for begin, until, view in spells(flow, 0, run.duration):
            if view.mode:
                seconds[view.mode] += np.diff(np.clip(edges, begin, until))
    series = [
        Series(mode, middles(edges), times / edges[1], colour)
        for (mode, times), colour in zip(seconds.items(), COLOURS, strict=False)
    ]
    return over_time("Flows in each mode", series, [run])


def _estimate_chart(run: Run, flows: list[MeasuredFlow], name: str, title: str, note: str) -> Chart:
    series = []
    for flow, colour in zip(flows, COLOURS, strict=False):
        held = list(spells(flow, 0, run.duration))
        times = [time for begin, until, _ in held for time in (begin, until)]
        values = np.repeat([estimate_of(view).get(name, np.nan) for *_, view in held], 2)
        suffix = f" #{flow.trace.index}" if len(flow.settings.starts) > 1 else ""
        series.append(Series(flow.trace.name + suffix, times, values, colour))
    return over_time(title, series, [run], Scale(), note)
