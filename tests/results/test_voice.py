"""The E-model, against its published points and ratings worked out from its formula."""

import pytest

from p4price_lab.results.figures.voice import opinion_score, rating, score_call
from p4price_lab.results.recording import count_delays


# Podlesny's Table 4.3, which is G.107's.
@pytest.mark.parametrize(
    ("r", "mos"),
    [(0, 1), (3, 1), (50, 2.58), (60, 3.1), (70, 3.6), (80, 4.03), (90, 4.34), (100, 4.5)],
)
def test_a_rating_has_its_published_score(r, mos):
    assert opinion_score(r) == pytest.approx(mos, abs=0.007)


@pytest.mark.parametrize(
    ("delay_ms", "missed", "r"),
    [(100, 0, 85.8), (277.3, 0, 88.2 - 6.6552 - 11), (0, 0.1, 88.2 - 45), (2000, 0, 0)],
)
def test_delay_and_loss_lower_the_rating(delay_ms, missed, r):
    assert rating(delay_ms, missed) == pytest.approx(r)


def test_a_steady_call_is_heard_a_frame_and_its_lookahead_after_it_arrives():
    call = score_call(500, count_delays([0.0742] * 500))
    assert (call.mouth_to_ear_ms, call.late) == (100, 0)
    assert call.mos == pytest.approx(4.22, abs=0.005)


def test_the_playout_waits_for_many_stragglers_and_not_for_a_few():
    # Waiting 300 ms more costs 31.7 points. Losing 1% costs 8.2, and losing 20% costs 60.
    few = score_call(1000, [(75, 990), (375, 10)])
    many = score_call(1000, [(75, 800), (375, 200)])
    assert (few.mouth_to_ear_ms, few.late) == (100, 0.01)
    assert (many.mouth_to_ear_ms, many.late) == (400, 0)
    assert few.r_factor == pytest.approx(85.8 - 90 / 11)


def test_lost_packets_count_like_late_ones():
    assert score_call(1000, [(75, 990)]).r_factor == pytest.approx(85.8 - 90 / 11)
    assert score_call(1000, []) == (1, 0, 0, None)
