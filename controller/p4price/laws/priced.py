"""What the laws with a price share: how a level of waiting time becomes a price and a signal."""

import math
from collections.abc import Sequence
from typing import ClassVar

from p4price.laws.base import PortLaw, fixed
from p4price.mechanisms.lookups import (
    BIT_CHANCE_TABLE,
    MAX_LOG_GAIN,
    bit_chance_entries,
    from_log_gain,
    to_log_gain,
)
from p4price.settings import Port
from p4price.switch import Entry
from p4price.telemetry import PortReading

_ECN, _FOUR_BITS, _EXPLICIT = range(3)  # as in p4src/shared/quote.p4
_SIGNALS = {"sbrm": _ECN, "rem": _ECN, "rem4": _FOUR_BITS, "epf": _EXPLICIT}


class PricedLaw(PortLaw):
    """price = slope * level, and a packet is marked with 1 - phi^-price."""

    lookup_tables: ClassVar[tuple[str, ...]] = (BIT_CHANCE_TABLE,)

    def __init__(self, number: int, port: Port) -> None:
        super().__init__(number, port)
        self._signal = _SIGNALS[self.queue.law]
        self.log_phi = math.log(self.queue.base)

    def lookups(self) -> Sequence[Entry]:
        return bit_chance_entries() if self._signal == _FOUR_BITS else ()

    def _signal_strength(self, change: PortReading) -> float:
        """By the price, which counts the packets that cannot be marked too."""
        return -math.expm1(-change.mean_price * self.log_phi)

    def _tariff_params(self, slope: float) -> tuple[int, int, int]:
        """`slope` is per second of waiting: gamma times the rate in packets."""
        log_gain = min(max(to_log_gain(slope * self.log_phi / 1e6), 0), MAX_LOG_GAIN)
        # From the rounded gain, so that an entry that is read back gives the same entry again.
        return self._signal, log_gain, fixed(from_log_gain(log_gain) / self.log_phi, 32, bits=40)
