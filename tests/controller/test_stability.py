"""The stability model against Zimmermann's Table 6.6.2, and against a fluid model run in time."""

import math

import pytest

from p4price import tuner
from p4price.mechanisms.loops import PricedLoop, RedLoop
from p4price.stability.nyquist import critical, crossing
from support.fluid import FluidLink

RATES = range(8, 16)  # packets a millisecond
SCAN = range(50, 103, 4)  # the delays that the paper tried, in ms
# For each number of flows, the critical delay in ms and its frequency in Hz, or - off the scan.
SBRM = {
    20: "102 1.50, 94 1.63, 86 1.78, 78 1.97, 70 2.19, 66 2.32, 62 2.48, 58 2.65",
    30: "-, 98 1.56, 86 1.78, 78 1.96, 74 2.07, 66 2.32, 62 2.47, 58 2.65",
    40: "-, 102 1.50, 90 1.70, 82 1.87, 74 2.07, 66 2.19, 62 2.47, 58 2.64",
    50: "-, 102 1.50, 90 1.70, 82 1.87, 74 2.07, 70 2.19, 62 2.47, 58 2.64",
    60: "-, 102 1.50, 94 1.63, 82 1.87, 74 2.07, 70 2.19, 66 2.33, 58 2.64",
}
RED = {
    20: "62 0.66, 54 0.75, 50 0.82, -, -, -, -, -",
    30: "78 0.59, 70 0.65, 62 0.74, 54 0.84, 50 0.90, 50 0.92, -, -",
    40: "90 0.55, 78 0.63, 70 0.70, 66 0.75, 58 0.85, 54 0.91, 50 0.98, -",
    50: "102 0.51, 90 0.58, 82 0.64, 74 0.70, 66 0.79, 62 0.84, 58 0.90, -",
    60: "-, 98 0.56, 90 0.61, 82 0.67, 74 0.74, 66 0.82, 62 0.88, 58 0.94",
}


def sbrm(flows, rate):
    return PricedLoop(1000 * rate, flows, 20, gamma=0.006, b0=50, source="direct")


def red(flows, rate):
    return RedLoop(1000 * rate, flows, min_th=50, max_th=550, max_p=0.1, wq=1e-4)


def misses(table, loop):
    """The number of entries, and those whose delay or whose frequency we do not get."""
    entries, delays, frequencies = 0, [], []
    for flows, row in table.items():
        for rate, cell in zip(RATES, row.split(", "), strict=True):
            if cell == "-":
                continue
            entries += 1
            delay, frequency = map(float, cell.split())
            scan = [crossing(loop(flows, rate), ms / 1000) for ms in SCAN]
            nearest = min(scan, key=lambda found: abs(found.gain - 1))
            if round(1000 * nearest.delay) != delay:
                delays.append((flows, rate))
            elif abs(nearest.frequency - frequency) > 0.015:
                frequencies.append((flows, rate))
    return entries, delays, frequencies


def test_gives_the_published_table_for_sbrm():
    # The first is a tie between 74 and 78 ms. The second's 2.19 Hz is that of 70 ms, not 66.
    assert misses(SBRM, sbrm) == (36, [(60, 12)], [(40, 13)])
    assert critical(sbrm(60, 12)).delay == pytest.approx(0.076, abs=1e-4)


def test_gives_the_published_table_for_red():
    assert misses(RED, red) == (30, [], [])


@pytest.mark.parametrize("demand", [0.05, 1.5])
@pytest.mark.parametrize(("share", "swings"), [(0.85, False), (1.15, True)])
def test_the_per_mark_source_swings_in_time_where_the_model_says(demand, share, swings):
    rate, slope, wait = 10_000, 60, 0.002  # short, since the fluid model's delays leave it out
    free_wait = wait - math.log1p(demand) / slope
    loop = PricedLoop(rate, 10, demand * rate / 10, slope / rate, free_wait * rate)
    held = tuner.Tuning(tuner.Curve(slope, free_wait))
    link = FluidLink(tuner.Goal(wait, 0.02), share * critical(loop).delay, demand, lambda *_: held)
    link.tuning = held
    waits = [sample.wait for sample in link.run(30)[-200:]]
    assert (max(waits) - min(waits) > 0.1 * wait) == swings


def test_a_loop_may_be_unstable_at_every_delay_or_at_none():
    assert critical(PricedLoop(10_000, 10, 20, gamma=1, b0=500)).delay == 0
    assert critical(PricedLoop(10_000, 10, 20, gamma=1e-7, b0=0, alpha=1e-9)).delay == math.inf
