"""TMD: one FIFO, whose buffer is split between the flows in slow start and the rest."""

from collections.abc import Sequence

from p4price.queueing.base import Part, PortService


class SplitBuffer(PortService):
    action = "split_buffer"

    def _divide(self, flows_0: int, flows_1: int) -> tuple[Part, ...]:
        total, frame = self.port.buffer_bytes, self.port.frame_bytes
        slow_start = int(total * self.k * flows_1 / (flows_0 + self.k * flows_1))  # Eq. 5.4
        slow_start = min(max(slow_start, frame), total - frame)
        return Part(total - slow_start), Part(slow_start)

    def _own_params(self) -> Sequence[int]:
        return self._limit_params()
