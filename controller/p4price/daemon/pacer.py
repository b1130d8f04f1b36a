"""Runs the switches' steps in groups, each group in one thread.

A step by itself spends more CPU on waking for its replies than on tuning. So a step is a generator
that yields where it would wait, and a group's steps take turns: all ask, all tune, and all write.
If they are slow, more threads join in, so that no switch holds up another.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

_GROUP = 16  # switches; each tunes on counters that are as old as its group's steps take
_PATIENCE = 0.2  # of the interval, before another thread joins in
_GOLDEN_RATIO = 0.618  # spreads any number of groups evenly over an interval


class _Booking(NamedTuple):
    due: float
    interval: float
    step: Iterator[None]


class Pacer:
    def __init__(self) -> None:
        self._places = 0
        self._changed = threading.Condition()  # guards the next three
        self._booked: list[_Booking] = []
        self._wakes_at = math.inf
        self._is_stopped = False
        self._under_way: deque[Iterator[None]] = deque()
        self._calls: SimpleQueue[bool] = SimpleQueue()  # to the usual thread; false ends it

    def start(self) -> None:
        _start(self._keep_time, "pacer")
        _start(self._answer_calls, "steps")

    def stop(self) -> None:
        with self._changed:
            self._is_stopped = True
            self._changed.notify()
        self._calls.put(False)

    def new_phase(self) -> float:
        """For one more switch: the share of each interval at which its group steps."""
        group, self._places = self._places // _GROUP, self._places + 1
        return group * _GOLDEN_RATIO % 1

    def book(self, step: Iterator[None], interval: float, phase: float) -> None:
        """For the next turn, but none so soon that it would tune on next to no packets.

        The step must not raise.
        """
        due = (math.ceil(time.monotonic() / interval + 0.5 - phase) + phase) * interval
        with self._changed:
            self._booked.append(_Booking(due, interval, step))
            if due < self._wakes_at:
                self._changed.notify()

    def _keep_time(self) -> None:
        patience = 0.0
        with self._changed:
            while not self._is_stopped:
                now = time.monotonic()
                if due := [one for one in self._booked if one.due <= now]:
                    self._booked = [one for one in self._booked if one.due > now]
                    self._under_way.extend(one.step for one in due)
                    patience = _PATIENCE * min(one.interval for one in due)
                    self._calls.put(True)
                elif self._under_way:
                    _start(self._work, "late steps")
                self._wakes_at = min((one.due for one in self._booked), default=math.inf)
                if due or self._under_way:
                    self._wakes_at = min(self._wakes_at, now + patience)
                self._changed.wait(min(self._wakes_at - now, threading.TIMEOUT_MAX))

    def _answer_calls(self) -> None:
        while self._calls.get():
            self._work()

    def _work(self) -> None:
        while True:
            try:
                step = self._under_way.popleft()
            except IndexError:
                return
            with suppress(StopIteration):
                next(step)
                self._under_way.append(step)


def _start(work: Callable[[], None], name: str) -> None:
    """It is never joined, so that a switch that has hung cannot hold up a stop."""
    threading.Thread(target=work, name=name, daemon=True).start()
