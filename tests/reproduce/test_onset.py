"""The onset of oscillation, from made-up swings."""

import pytest

from p4price_lab.reproduce.papers.zimmermann_stability import stability

FULL_SWING = 1.031  # ms: -ln(1 - 600 / 10000) / 0.006 packets, at 10 a millisecond


@pytest.mark.parametrize(("onset", "ours", "met"), [(90, "90.0", True), (130, "130.0", False)])
def test_the_onset_is_interpolated_between_runs(onset, ours, met):
    claim = stability.claims[0]

    def measured(setup, measure):
        delay = 2e3 * setup.load().links[0].delay
        return delay if measure is claim.measure else FULL_SWING * delay / onset

    verdict = claim.judge(measured)
    assert (verdict.ours, verdict.met) == (ours, met)


def test_a_queue_that_never_swings_is_a_miss():
    assert not stability.claims[0].judge(lambda *_: 0.1).met
