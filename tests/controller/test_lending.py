"""Two rate-limited queues as a weighted port, against a model of BMv2's queueing."""

from collections import deque

import pytest

from p4price.switch import QueueLoad, Share
from p4price.targets.traffic.bmv2 import queue_limits
from p4price.targets.traffic.lending import Lender

CAPACITY, FRAME, STEP, BOUND = 1_250_000, 1500, 0.1, 0.02  # 10 Mb/s
SHARES = (Share(2, 250_000), Share(1, 250_000, BOUND))


class Queue:
    """As QueueingLogicPriRL: a packet is given its time to leave as it is queued."""

    def __init__(self):
        self.waiting, self.last, self.sent = deque(), -1, []

    def drain(self, now):
        while self.waiting and self.waiting[0][0] <= now:
            self.sent.append(self.waiting.popleft())

    def offer(self, now, size, rate, depth):
        self.drain(now)
        if len(self.waiting) < depth:
            self.last = max(now, self.last + 1 / rate)
            self.waiting.append((self.last, size, self.last - now))


def run(*phases, shares=SHARES):
    """A phase is 3 s of a (load, frame size) for each queue. Gives each step's loads as sent."""
    lender, queues, steps = Lender(2), (Queue(), Queue()), []
    for index in range(30 * len(phases)):
        now, loads = index * STEP, []
        grants = lender.divide(CAPACITY, shares, now)
        for queue, grant, seen, (load, size) in zip(
            queues, grants, lender.loads, phases[index // 30], strict=True
        ):
            limits, before = queue_limits(*grant, FRAME, seen), len(queue.sent)
            count = round(load * CAPACITY * STEP / size)
            for packet in range(count):
                queue.offer(now + packet * STEP / count, size, *limits)
            queue.drain(now + STEP)
            sent = [size for _, size, _ in queue.sent[before:]]
            loads.append(
                QueueLoad(*(n / STEP for n in (count, count * size, len(sent), sum(sent))))
            )
        lender.observe(loads, now + STEP)
        steps.append([load.sent_bytes / CAPACITY for load in loads])
    # Just after a rise the old backlog can outlast the bound, and is the pipeline's to drop.
    assert all(wait <= BOUND for time, _, wait in queues[1].sent if time > now - 2)
    return steps


def settled(steps):
    return [sum(queue) / 5 for queue in zip(*steps[-5:], strict=True)]


FULL, SMALL, EMPTY = (1.5, 1500), (1.5, 100), (0, 1500)
A_FRAME_EACH = 2 * FRAME / (CAPACITY * STEP)


@pytest.mark.parametrize(
    ("offered", "sent"),
    [
        ((FULL, FULL), (2 / 3, 1 / 3)),
        ((SMALL, FULL), (2 / 3, 1 / 3)),
        ((FULL, SMALL), (2 / 3, 1 / 3)),
        ((FULL, EMPTY), (0.99, 0)),
        ((EMPTY, FULL), (0, 0.99)),
        ((FULL, (0.04, 100)), (0.92, 0.04)),  # a light queue keeps twice what it uses
    ],
)
def test_queues_get_their_shares_and_borrow_what_is_unused(offered, sent):
    steps = run(offered)
    assert settled(steps) == pytest.approx(sent, abs=0.01)
    assert max(map(sum, steps)) <= 1 + A_FRAME_EACH


def test_a_loan_is_taken_back_without_passing_the_ports_rate():
    steps = run((FULL, EMPTY), (FULL, FULL), (EMPTY, FULL), (FULL, FULL))
    assert max(map(sum, steps)) <= 1 + A_FRAME_EACH
    for start in (30, 90):
        assert settled(steps[: start + 12]) == pytest.approx((2 / 3, 1 / 3), abs=0.01)


def test_a_share_too_small_for_the_bound_is_raised_to_one_packet_within_it():
    steps = run((FULL, FULL), shares=(Share(200, 250_000), Share(1, 250_000, BOUND)))
    least = FRAME / BOUND / CAPACITY
    assert least < settled(steps)[1] < 1.2 * least
    assert max(map(sum, steps)) <= 1 + A_FRAME_EACH


def test_larger_packets_pass_the_rate_only_until_the_backlog_has_left():
    steps = run((SMALL, SMALL), (FULL, FULL))
    assert max(map(sum, steps[35:])) <= 1 + A_FRAME_EACH
    assert settled(steps) == pytest.approx((2 / 3, 1 / 3), abs=0.01)


def test_a_queue_that_loses_packets_keeps_its_share_however_little_it_sends():
    lender = Lender(2)
    for step in range(30):
        lender.observe([QueueLoad(1e3, 1.5e6, 500, 7.5e5), QueueLoad(50, 7.5e4, 40, 6e4)], step)
        rates = [rate for rate, _ in lender.divide(CAPACITY, SHARES, step)]
    assert rates == pytest.approx([CAPACITY * 2 / 3, CAPACITY / 3])
