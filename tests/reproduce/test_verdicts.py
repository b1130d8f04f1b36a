"""Tolerances, measures and verdicts, on made-up figures."""

import math
from dataclasses import replace

import pytest

from p4price_lab.reproduce import measures
from p4price_lab.reproduce.experiment import Contrast, Figure, Ordering, Setup
from p4price_lab.reproduce.tolerances import (
    EXACT,
    UNPUBLISHED,
    above,
    below,
    between,
    factor,
    near,
    points,
)
from p4price_lab.results.figures.run import Run
from support.recordings import histogram, one_link, one_link_recording

A, B, C = (Setup(label, "unused.yaml") for label in "ABC")
LINK = "s1-h3"


@pytest.mark.parametrize(
    ("published", "inside", "outside"),
    [
        (near(92, points(2)), [90, 94], [89.99, 94.01]),
        (near(6, factor(2)), [3, 12], [2.99, 12.01, 0]),
        (above(96, points(3)), [93, 100], [92.99]),
        (below(10, factor(2)), [0, 20], [20.01]),
        (above(4, EXACT), [4.01], [3.99]),
        (between(98, 94, points(3)), [91, 96, 101], [90.99, 101.01]),
        (between(20, 30, factor(2)), [10, 60], [9.99, 60.01]),
    ],
)
def test_the_edges_of_each_tolerance(published, inside, outside):
    assert all(map(published.admits, inside))
    assert not any(map(published.admits, [*outside, math.nan]))


def judged(claim, *values):
    ours = dict(zip(claim.setups, values, strict=True))
    return claim.judge(lambda setup, _: ours[setup])


def test_a_contrast_judges_the_gain_over_its_baseline():
    contrast = Contrast("gain", A, B, None, above(20, points(5)))
    assert (judged(contrast, 58, 50).ours, judged(contrast, 58, 50).met) == ("16.0", True)
    assert not judged(contrast, 57, 50).met
    assert not judged(contrast, 57, 0).met


def test_a_figure_that_no_paper_gives_is_reported_and_not_judged():
    assert judged(Figure("theirs", [A], None, near(1, EXACT)), 1).is_judged
    assert not judged(Figure("ours", [A], None, UNPUBLISHED), 1).is_judged


def test_a_figure_misses_if_any_of_its_setups_does():
    figure = Figure("busy", [A, B, C], None, above(96, points(3)))
    assert judged(figure, 99, 93.5, 97).met
    verdict = judged(figure, 99, 92, 97)
    assert (verdict.met, verdict.ours, verdict.detail) == (False, "92.0–99.0", "B: 92.0")


@pytest.mark.parametrize(
    ("values", "met"),
    [((3, 2, 1), True), ((3, 1, 2), False), ((2, 2, 1), False), ((3, math.nan, 1), False)],
)
def test_an_ordering_must_hold_strictly_and_throughout(values, met):
    verdict = judged(Ordering("delay", [A, B, C], None), *values)
    assert (verdict.label, verdict.met) == ("delay: A > B > C", met)
    assert ("B: " in verdict.detail) != met


def test_measures_of_a_steady_link():
    run = Run(one_link(), one_link_recording(packets=800, lost=200, wait_us=5000))
    assert measures.utilisation(LINK)(run) == pytest.approx(80)
    assert measures.loss(LINK)(run) == pytest.approx(20)
    assert measures.mean_delay(LINK)(run) == pytest.approx(5)
    assert measures.backlog(LINK)(run) == pytest.approx(4)  # 800 a second, for 5 ms each
    assert measures.rate_ratio("gold", "bro*")(run) == pytest.approx(3)
    assert measures.share("bronze", "gold")(run) == pytest.approx(25)


def test_a_span_sees_only_its_own_packets():
    recording = one_link_recording()
    samples = recording.links[0].samples
    for n in range(6, 11):  # the link falls idle after 5 s
        samples[n] = replace(samples[n], reading=replace(samples[5].reading, time=n))
    run = Run(one_link(), recording)
    spans = [(0, 4), (4, 8), (6, 10)]
    assert [measures.utilisation(LINK, span)(run) for span in spans] == pytest.approx([100, 25, 0])
    assert [measures.backlog(LINK, span)(run) for span in spans] == pytest.approx([2, 0.5, 0])


def test_the_spread_of_delays():
    recording = one_link_recording()
    recording.links[0].delay_histogram = histogram({2000: 500, 10_000: 500})
    run = Run(one_link(), recording)
    assert measures.delay_deviation(LINK)(run) == pytest.approx(4, rel=0.07)
    assert measures.longest_delay(LINK)(run) == pytest.approx(10, rel=0.07)


def test_a_starved_flow_gives_a_figure_and_no_error():
    run = Run(one_link(), one_link_recording(bronze=0))
    assert measures.share("bronze", "gold")(run) == 0
    assert math.isnan(measures.rate_ratio("gold", "bronze")(run))
