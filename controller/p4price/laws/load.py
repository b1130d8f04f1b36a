"""Load-based marking."""

from dataclasses import dataclass

from p4price.laws.base import SHARE, WINDOW, Law, MarkingValues
from p4price.mechanisms.keys import Key, number
from p4price.mechanisms.lookups import CERTAIN
from p4price.mechanisms.values import fixed, micros

_WINDOW = Key(
    "t_avg",
    WINDOW,
    "The window over which load is measured.",
    0.05,
    "`50ms`, or 100 packets if longer",
)
_FREE_LOAD = Key("rho0", SHARE, "The load at which marking starts.", 0.9)
_SLOPE = Key("a", number(0.001, 100), "The slope from there.", 2.0)


@dataclass(frozen=True)
class LoadValues(MarkingValues):
    table = "load_markers"
    action = "mark_by_load"

    window: float
    free_load: float
    slope: float

    def v1model(self) -> dict[str, int]:
        window = micros(self.window)
        return super().v1model() | {
            "window": window,
            "free_work": micros(self.free_load * self.window),
            "slope": fixed(self.slope * CERTAIN / window, 16, bits=32),
        }


class LoadMarking(Law):
    name = "load"
    summary = "Marks with a chance that rises with the load of the last whole window."
    number = 5
    values_type = LoadValues
    keys = (_WINDOW, _FREE_LOAD, _SLOPE)
    sender = "wtp"

    def values(self) -> LoadValues:
        queue = self.queue
        # On a slow link a window must still hold enough packets to tell the load.
        window = _WINDOW.of(queue, min(max(_WINDOW.default, 100 * self.packet_time), 8))
        return LoadValues(*self.classic, window, _FREE_LOAD.of(queue), _SLOPE.of(queue))
