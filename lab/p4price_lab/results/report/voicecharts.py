"""Charts of calls: their scores, and the delays that made them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from p4price_lab.results.figures.voice import HIGH_QUALITY_MOS
from p4price_lab.results.report.chart import INK, Chart, Scale, Series
from p4price_lab.results.report.flowcharts import by_class, ranked_line
from p4price_lab.results.report.linkcharts import Shown
from p4price_lab.scenario.traffic import Measure


def voice_charts(runs: Sequence[Shown]) -> list[Chart]:
    scores, delays = [], []
    for shown, flows in by_class(runs, Measure.VOICE):
        if mos := [flow.call.mos for flow in flows if flow.call]:
            scores.append(ranked_line(shown, mos))
        counts: Counter[int] = Counter()
        for flow in flows:
            counts.update(dict(flow.trace.delay_counts))
        if sent := sum(flow.trace.datagrams.sent for flow in flows if flow.trace.datagrams):
            times = [min(counts, default=0) - 1, *sorted(counts)]
            arrived = 100 * np.cumsum([counts[time] for time in times]) / sent
            delays.append(Series(shown.label, times, arrived, shown.colour, shown.style))
    if not scores:
        return []
    high = Series("high quality", [0, 100], [HIGH_QUALITY_MOS] * 2, INK, "dashed")
    return [
        Chart(
            "Each call's MOS",
            "calls, from the worst to the best (%)",
            [*scores, high],
            x=Scale(high=100),
            y=Scale(low=0.9, high=4.5),
        ),
        Chart(
            "Voice packets that had arrived (%)",
            "one-way delay (ms)",
            delays,
            y=Scale(high=104),
            note="Of those sent after the warm-up. What a line lacks of 100% was lost.",
        ),
    ]
