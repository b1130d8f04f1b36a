"""Tuning k and d, closed round the dissertation's rule for class D's rate and buffer."""

import math
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p4price.errors import InputError
from p4price.mechanisms.alarms import Alarm
from p4price.queueing.flows import Vectors
from p4price.settings import Port
from p4price.settings.changes import changed_port
from p4price.settings.describe import describe_queue
from p4price.telemetry import PortReading
from p4price.tuning import class_tuner
from p4price.tuning.class_tuner import ClassGoal, ClassTuning

GOAL = ClassGoal(0.01, k_range=(1, 4), d_range=(0.01, 0.05))
TUNED = {"service": "rd", "k_range": ["1", "4"], "d_range": ["10ms", "50ms"]}


def reading(loss, wait):
    lost = round(1e6 * loss)
    sent = 10**6 - lost
    return PortReading(0.4, sent, 87 * sent, 0, 0, 0, lost, round(1e6 * wait * sent))


def steady(load):
    """100 calls that need this share of the link, beside 500 class R flows (equation 4.5)."""

    def traffic(k, d):
        loss = max(1 - 100 / (100 + 500 * k) / load, 0)
        return reading(loss, d if loss else 0)

    return traffic


def bursty(k, d):
    """Light traffic whose bursts overflow less as the buffer grows: 1% at 30 ms."""
    return reading(0.01 ** (d / 0.03), d / 10)


def run(traffic, seconds, tuning=None, goal=GOAL):
    tuning, samples = tuning or ClassTuning(2, 0.05), []
    for _ in range(round(seconds / 0.4)):
        seen = traffic(tuning.k, tuning.d)
        tuning = class_tuner.step(goal, tuning, [seen])
        samples.append((tuning, seen.loss))
    return samples


@pytest.mark.parametrize("loss", [0.001, 0.01, 0.05])
def test_k_settles_where_class_d_just_has_the_rate_that_it_needs(loss):
    goal = ClassGoal(loss, GOAL.k_range, (0.05, 0.05))
    samples = run(steady(0.12), 400, goal=goal)[250:]
    assert fmean(loss for _, loss in samples) == pytest.approx(loss, rel=0.2)
    needed = (100 / (0.12 * (1 - loss)) - 100) / 500
    assert max(tuning.k for tuning, _ in samples) == pytest.approx(needed, rel=0.05)


def test_bursts_are_met_with_buffer_and_cost_class_r_nothing():
    tuning, loss = run(bursty, 120, ClassTuning(2, 0.01))[-1]
    assert (tuning.d, loss) == pytest.approx((0.03, 0.01), rel=0.02)
    assert tuning.k >= 2


def test_everything_is_taken_back_when_class_d_needs_none_of_it():
    tuning, _ = run(steady(0.01), 60, ClassTuning(1, 0.05))[-1]
    assert (tuning.k, tuning.d) == (4, 0.01)


def test_an_empty_class_moves_nothing():
    silence = PortReading(0.4, 0, 0, 0, 0, 0, 0, 0)
    assert run(lambda k, d: silence, 10)[-1][0] == ClassTuning(2, 0.05)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=30))
def test_no_readings_take_k_or_d_out_of_range(readings):
    tuning = ClassTuning(2, 0.05)
    for loss, wait in readings * 5:
        tuning = class_tuner.step(GOAL, tuning, [reading(loss, wait)])
        assert 1 <= tuning.k <= 4 and 0.01 <= tuning.d <= 0.05 and math.isfinite(tuning.debt)


def port(**queue):
    return Port.model_validate({"rate": "100Mbit", "queue": queue})


def service(**queue):
    settings = port(**queue)
    return settings.queue.declared_service(2, settings, Vectors(0, 1024))


def drive(tuned, traffic, seconds):
    for _ in range(round(seconds / 0.4)):
        seen = traffic(tuned.k, tuned.d)
        tuned.advance([seen, seen])
        tuned.update()


def test_a_restart_keeps_the_tuned_values_within_the_new_ranges():
    first = service(**TUNED)
    drive(first, steady(0.12), 20)
    assert 1.2 < first.k < 1.6
    second = service(**TUNED)
    second.resume(first.values())
    assert (second.k, second.d) == (first.k, first.d)
    narrower = service(service="rd", k="3", d_range=["1ms", "5ms"])
    narrower.resume(first.values())
    assert (narrower.basis.k, narrower.basis.d) == (3, 0.005)


def test_the_alarm_stands_only_while_the_goal_is_out_of_reach():
    tuned = service(**TUNED)
    drive(tuned, steady(0.12), 20)
    assert tuned.alarms == ()
    drive(tuned, steady(0.5), 20)
    assert (tuned.k, tuned.d, tuned.alarms) == (1, 0.05, (Alarm.CLASS_D_LOSS,))
    drive(tuned, steady(0.12), 6)
    assert tuned.alarms == ()


@pytest.mark.parametrize(
    ("queue", "words"),
    [
        ({"k_range": ["4", "1"]}, "the range runs backwards"),
        ({"k_range": "2"}, "a list of exactly two"),
        ({"d_range": ["10", "50ms"]}, "has no unit"),
        ({"d_range": ["10ms", "100ms"]}, "the buffer holds only 100ms"),
        ({"k_range": ["1", "4"], "k": "2"}, "'k_range' tunes k"),
        ({"d_loss": "1"}, "outside the range 0.001% to 50%"),
        ({"service": "tmd", "d_loss": "1%"}, "tmd has no 'd_loss'"),
    ],
)
def test_bad_ranges_are_refused(queue, words):
    with pytest.raises(InputError, match=words):
        changed_port(port(service="rd"), queue, {})


def test_a_live_value_ends_the_tuning_of_that_value_alone():
    queue = changed_port(port(**TUNED), {"k": "3"}, {}).queue
    assert describe_queue(queue) == (
        "rd with k 3 and d 10ms to 50ms for DSCP 4, 44, 45, 46, which should lose at most 1%"
    )
