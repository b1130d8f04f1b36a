"""Gentle RED."""

import math
from collections.abc import Sequence

from p4price.laws.base import PortLaw, fixed, given
from p4price.mechanisms.lookups import CERTAIN, decay_entries
from p4price.switch import Entry

_DECAY = ("red.decay.shares", "red.decay.set_share")
MAX_P = 0.1
_AVERAGING_TIME = 0.02  # longer, and the lag rocks the queue of a priced flow


class Red(PortLaw):
    code = 4
    table = "red_queues"
    action = "mark_by_red"
    lookup_tables = (_DECAY[0],)

    @property
    def usual_wait(self) -> float:
        return sum(self._thresholds()) / 2

    def lookups(self) -> Sequence[Entry]:
        return decay_entries(*_DECAY, self._weight())

    def _thresholds(self) -> tuple[float, float]:
        """As waiting times. By default the target lies midway, with max_th = 3 min_th."""
        queue = self.queue
        if queue.min_th is not None and queue.max_th is not None:
            return queue.min_th * self.packet_time, queue.max_th * self.packet_time
        target = given(queue.target, self.default_target)
        return target / 2, 3 * target / 2

    def _weight(self) -> int:
        # A power of two, so that ports of different rates share the table's entries.
        default = 2.0 ** min(max(round(math.log2(self.packet_time / _AVERAGING_TIME)), -16), 0)
        return max(fixed(given(self.queue.wq, default), 24, bits=32), 1)

    def _own_params(self) -> Sequence[int]:
        low, high = (fixed(wait * 1e6, 8, bits=32) for wait in self._thresholds())
        high = max(high, low + 1)
        max_p = round(given(self.queue.max_p, MAX_P) * CERTAIN)
        return (
            self._weight(),
            low,
            high,
            max_p,
            fixed(max_p / (high - low), 24, bits=40),
            fixed((CERTAIN - max_p) / high, 24, bits=40),
            fixed(1e-6 / self.packet_time, 24, bits=32),
            int(given(self.queue.spacing, True)),
        )
