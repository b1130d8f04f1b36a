"""TMD: one FIFO, whose buffer is split between the flows in slow start and the rest."""

from p4price.mechanisms.keys import Key
from p4price.queueing.base import COUNTING_KEYS, RATIO, ClassValues, Part, Service


class SplitBufferValues(ClassValues):
    action = "split_buffer"


class SplitBuffer(Service):
    name = "tmd"
    summary = "One queue, whose buffer is split between the flows in slow start and the rest."
    values_type = SplitBufferValues
    keys = (Key("k", RATIO, "A slow-starting flow's buffer over any other's.", 0.5), *COUNTING_KEYS)
    classes = ("other", "slow_start")
    reads_slow_start = True

    def values(self) -> SplitBufferValues:
        return SplitBufferValues(**self._class_fields())

    def _divide(self, flows_0: int, flows_1: int) -> tuple[Part, ...]:
        total, frame = self.port.buffer_bytes, self.port.frame_bytes
        slow_start = int(total * self.k * flows_1 / (flows_0 + self.k * flows_1))  # Eq. 5.4
        slow_start = min(max(slow_start, frame), total - frame)
        return Part(total - slow_start), Part(slow_start)
