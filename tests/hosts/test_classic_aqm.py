"""How the default sender tells a classic AQM from a priced port."""

from collections import deque
from random import Random

import pytest

BASE_RTT, QUEUE = 0.02, 0.01
CHANCE = 0.02
COUPLING = 2.45


def falls_back(law, seed, price_at, *, is_coupled, window=30, weight=1):
    """Packets are marked at random, behind a steady queue."""
    sender, random = law(BASE_RTT, initial_window=window, weight=weight), Random(seed)
    sent, doubted_at = deque(), None
    while sender.now < 30 and not sender.view.fallback:
        sent.append((sender.now, sender.sends_ect0))
        while len(sent) > 1 and sent[1][0] <= sender.now - BASE_RTT - QUEUE:
            sent.popleft()
        if sender.sends_ect0 and doubted_at is None:
            doubted_at = sender.now
        chance = price_at(sender.now, doubted_at)
        if is_coupled and sent[0][1]:
            chance = (COUPLING * chance) ** 2
        gap = (BASE_RTT + QUEUE) / sender.window
        sender.ack(marked=random.random() < chance, rtt=BASE_RTT + QUEUE, at=sender.now + gap)
    assert doubted_at is not None
    return bool(sender.view.fallback)


def steady(now, doubted_at):
    return CHANCE


def climbs_in_the_trial(now, doubted_at):
    return 10 * CHANCE if doubted_at and now < doubted_at + 2 else CHANCE


def in_bursts(now, doubted_at):
    """At a sixth, a port marks both codepoints alike."""
    return 1 / 6 if now % 2 > 1.5 else CHANCE / 10


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_equal_marking_is_taken_for_a_classic_aqm(law, seed):
    assert falls_back(law, seed, steady, is_coupled=False)


@pytest.mark.parametrize("price_at", [steady, climbs_in_the_trial, in_bursts])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_coupled_port_is_not(law, seed, price_at):
    assert not falls_back(law, seed, price_at, is_coupled=True)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_nor_is_one_that_marks_a_heavy_flow_often(law, seed):
    """Its turns have hundreds of packets."""
    assert not falls_back(law, seed, lambda *_: 0.06, is_coupled=True, window=100, weight=10)


def test_a_trial_ends_if_the_marks_stop(law):
    sender, random = law(BASE_RTT, initial_window=30), Random(1)

    def ack(chance):
        marked, at = random.random() < chance, sender.now + 0.001
        sender.ack(marked=marked, rtt=BASE_RTT + QUEUE, at=at)
        return sender.sends_ect0

    assert any(ack(CHANCE) for _ in range(10_000))
    assert sum(ack(0) for _ in range(5000)) > 0
    assert not any(ack(0) for _ in range(1000))
