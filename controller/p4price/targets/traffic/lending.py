"""Divides a port's rate between queues that each have only a rate limit, as BMv2's do.

Such queues lend nothing by themselves, and a packet's time to leave is fixed as it is queued. So
what a queue leaves unused is given to the others by retuning, and what is taken from a queue goes
to another only once the packets that were queued at the old rate have left.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from p4price.switch import QueueLoad, Share

IDLE = QueueLoad(0, 0, 0, 0)

_HEADROOM = 2  # with less, lending what TCP leaves unused would shrink its share step by step
_MEMORY_S = 0.5  # of a queue's peak demand
_NEARLY_FULL = 0.9
_LOSS = 0.05
_RESERVE = 0.01  # of the port's rate, for an idle queue's first packets
_LONGEST_BACKLOG = 2  # in times that the whole port would take for the queue's buffer
_TIMELY = 0.9  # of `max_wait`. The rest is for BMv2's own lateness.
_MOST_FOR_TIMELINESS = 0.75  # of the port's rate


@dataclass
class _Queue:
    load: QueueLoad = IDLE
    demand: float = 0.0
    rate: float = 0.0
    backlog_s: float = 0.0
    promises: list[tuple[float, float]] = field(default_factory=list)  # (until when, rate)

    def observe(self, load: QueueLoad, kept: float) -> None:
        """`kept` is how much of the earlier demand still counts."""
        self.load = load
        # What senders offer to a queue that fills up says little of what they could use.
        is_full = load.offered_bytes > _NEARLY_FULL * self.rate > 0
        is_losing = load.offered_bytes - load.sent_bytes > _LOSS * load.offered_bytes
        earlier = self.rate if math.isinf(self.demand) else self.demand
        self.demand = math.inf if is_full or is_losing else max(load.offered_bytes, earlier * kept)

    def committed(self) -> float:
        return max([self.rate, *(rate for _, rate in self.promises)])


class Lender:
    """One port. It has no clock, and its rates are in bytes a second."""

    def __init__(self, queue_count: int) -> None:
        self._queues = [_Queue() for _ in range(queue_count)]
        self._observed_at = -math.inf

    @property
    def loads(self) -> list[QueueLoad]:
        return [queue.load for queue in self._queues]

    def observe(self, loads: Sequence[QueueLoad], now: float) -> None:
        kept = math.exp((self._observed_at - now) / _MEMORY_S)
        self._observed_at = now
        for queue, load in zip(self._queues, loads, strict=True):
            queue.observe(load, kept)

    def divide(
        self, capacity: float, shares: Sequence[Share], now: float
    ) -> list[tuple[float, float]]:
        """Each queue's rate, and the seconds of backlog that it may hold at that rate."""
        wants = [max(_HEADROOM * queue.demand, _RESERVE * capacity) for queue in self._queues]
        total = sum(share.weight for share in shares)
        weights = [
            _timely_weight(share, queue, total - share.weight, capacity)
            for share, queue in zip(shares, self._queues, strict=True)
        ]
        targets = _fair_rates(capacity, weights, wants)
        for queue, target in zip(self._queues, targets, strict=True):
            if target < queue.rate:
                queue.promises.append((now + queue.backlog_s, queue.rate))
                queue.rate = target
            is_busy = queue.load != IDLE
            queue.promises = [each for each in queue.promises if each[0] > now and is_busy]
        for queue, target, share in zip(self._queues, targets, shares, strict=True):
            others = sum(other.committed() for other in self._queues if other is not queue)
            queue.rate = max(queue.rate, min(target, capacity - others))
            queue.backlog_s = _backlog_seconds(share, queue.rate, capacity)
        return [(queue.rate, queue.backlog_s) for queue in self._queues]


def _timely_weight(share: Share, queue: _Queue, others: float, capacity: float) -> float:
    """A full queue needs a turn within `max_wait`, or every one of its packets would be too old."""
    if share.max_wait is None or not (math.isinf(queue.demand) and queue.load.offered_packets):
        return share.weight
    size = queue.load.offered_bytes / queue.load.offered_packets
    part = min(size / (_TIMELY * share.max_wait) / capacity, _MOST_FOR_TIMELINESS)
    return max(share.weight, others * part / (1 - part))


def _fair_rates(capacity: float, weights: Sequence[float], wants: Sequence[float]) -> list[float]:
    """Weighted max-min shares. What no queue wants is dealt out by weight too."""
    rates, left, weight_left = [0.0] * len(weights), capacity, sum(weights)
    for index in sorted(range(len(weights)), key=lambda i: wants[i] / weights[i]):
        rates[index] = min(wants[index], left * weights[index] / max(weight_left, weights[index]))
        left -= rates[index]
        weight_left -= weights[index]
    return [
        rate + left * weight / sum(weights) for rate, weight in zip(rates, weights, strict=True)
    ]


def _backlog_seconds(share: Share, rate: float, capacity: float) -> float:
    """A long backlog at a low rate would hold up the next, higher rate for as long."""
    seconds = share.buffer_bytes / max(rate, capacity / _LONGEST_BACKLOG)
    # A packet that is dropped for its age has still used its turn.
    return seconds if share.max_wait is None else min(seconds, _TIMELY * share.max_wait)
