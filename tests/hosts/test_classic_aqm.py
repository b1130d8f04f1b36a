"""How the default sender tells a classic AQM from a priced port."""

from collections import deque
from random import Random

import pytest

BASE_RTT, QUEUE = 0.02, 0.01
CHANCE = 0.02


def falls_back(law, ect0_chance):
    """ECT(1) is marked at random, behind a steady queue."""
    sender, random = law(BASE_RTT, initial_window=30), Random(1)
    sent = deque()
    while sender.now < 40 and not sender.view.fallback:
        sent.append((sender.now, sender.sends_ect0))
        while len(sent) > 1 and sent[1][0] <= sender.now - BASE_RTT - QUEUE:
            sent.popleft()
        marked = random.random() < (ect0_chance if sent[0][1] else CHANCE)
        gap = (BASE_RTT + QUEUE) / sender.window
        sender.ack(marked=marked, rtt=BASE_RTT + QUEUE, at=sender.now + gap)
    return bool(sender.view.fallback)


@pytest.mark.parametrize(
    ("ect0_chance", "is_classic"),
    [
        pytest.param(CHANCE, True, id="both marked alike"),
        pytest.param((2.45 * CHANCE) ** 2, False, id="a coupled port"),
        pytest.param((2.45 * 10 * CHANCE) ** 2, False, id="its price climbs tenfold in a trial"),
    ],
)
def test_only_equal_marking_is_taken_for_a_classic_aqm(law, ect0_chance, is_classic):
    assert falls_back(law, ect0_chance) == is_classic
