"""Load-based marking."""

from collections.abc import Sequence

from p4price.laws.base import PortLaw, fixed, given, micros
from p4price.mechanisms.lookups import CERTAIN

_WINDOW = 0.05
_FREE_LOAD = 0.9
_SLOPE = 2


class LoadMarking(PortLaw):
    code = 5
    table = "load_markers"
    action = "mark_by_load"

    def _own_params(self) -> Sequence[int]:
        # On a slow link a window must still hold enough packets to tell the load.
        window = given(self.queue.t_avg, min(max(_WINDOW, 100 * self.packet_time), 8))
        free_work = given(self.queue.rho0, _FREE_LOAD) * window
        slope = given(self.queue.a, _SLOPE) * CERTAIN / micros(window)
        return micros(window), micros(free_work), fixed(slope, 16, bits=32)
