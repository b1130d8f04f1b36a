"""The emulated network, seen through ordinary sockets."""

import math
import random
from functools import partial

import pytest

from support.lab import BOTH_TARGETS, flood_with_ect, idle_then_copy, on_live_network

pytestmark = [pytest.mark.root, pytest.mark.parametrize("target", BOTH_TARGETS)]

NETWORK = """
duration: 1s
hosts: [a, b]
switches: [s]
links:
  - {ends: [a, s]}
  - {ends: [s, b], %s}
flows: [{from: a, to: b, sender: cubic}]
"""
CE = 3


@pytest.mark.parametrize("variant", ["ip: 4", "ip: 6\nmtu: 9000"], ids=["ipv4", "ipv6-jumbo"])
def test_a_fresh_lab_is_silent_and_carries_a_megabyte_intact(target, variant):
    data = random.Random(1).randbytes(1_000_000)
    text = NETWORK % "rate: 50Mbit, delay: 1ms" + variant

    frames_sent, arrived = on_live_network(text, target, partial(idle_then_copy, data))

    assert len(frames_sent) >= 4
    assert set(frames_sent.values()) == {0}
    assert arrived == data


def test_twice_the_rate_queues_inside_the_switch_and_is_marked(target):
    count, gamma = 400, 0.005
    queue = f"{{law: sbrm, gamma: {gamma}, b0: 0, classic: same}}"
    text = NETWORK % f"rate: 2Mbit, buffer: 4s, queue: {queue}"
    interval = 1514 * 8 / 4e6

    fields = on_live_network(text, target, partial(flood_with_ect, count, interval))

    # Packet n waits behind n / 2 others. The bound is five standard deviations.
    expected = sum(1 - math.exp(-gamma * number / 2) for number in range(count))
    assert len(fields) == count
    assert fields.count(CE) == pytest.approx(expected, abs=5 * math.sqrt(count / 4))
