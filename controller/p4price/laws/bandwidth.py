"""The report of a link's capacity and unused rate. It never marks."""

from dataclasses import dataclass

from p4price.laws.base import WINDOW, Law, Signal
from p4price.mechanisms.keys import Key
from p4price.mechanisms.values import Values, fixed, micros

_LEAST_PACKETS = 16
_CODE_BITS = 12

_WINDOW = Key(
    "t_avg",
    WINDOW,
    "The window over which the unused rate is measured.",
    0.016,
    f"`16ms`, or {_LEAST_PACKETS} packets if longer",
)


@dataclass(frozen=True)
class BandwidthValues(Values):
    table = "bandwidth_reports"
    action = "report_bandwidth"

    rate: float
    window: float

    def v1model(self) -> dict[str, int]:
        window, byte_time = micros(self.window), 8 / self.rate
        kbit = round(8e-3 / byte_time)
        shift = max(0, kbit.bit_length() - _CODE_BITS)
        return {
            "window": window,
            "capacity": (shift << _CODE_BITS - 1) + (kbit >> shift),
            "full_bytes": round(window / 1e6 / byte_time),
            "kbit_per_byte": fixed(8e3 / window, 24, bits=48),
        }


class BandwidthReport(Law):
    name = "bandwidth"
    summary = "Writes its capacity and unused rate into an IP option."
    number = 7
    values_type = BandwidthValues
    keys = (_WINDOW,)
    signal = Signal.BANDWIDTH
    sender = "symbiosis"
    not_per_class = "reports on a whole port"

    def values(self) -> BandwidthValues:
        usual = min(max(_WINDOW.default, _LEAST_PACKETS * self.packet_time), 8)
        return BandwidthValues(self.rate, _WINDOW.of(self.queue, usual))
