"""The switch's delay line as a program of its own, for links between other things."""

from collections.abc import Sequence
from dataclasses import dataclass

from p4price_switch.limits import check_delay, check_shape
from p4price_switch.native import delay_line_program

__all__ = ["Lane", "command"]


@dataclass(frozen=True)
class Lane:
    """One direction of a link: frames that arrive on `source` leave on `sink`."""

    source: str
    sink: str
    delay: float = 0.0
    rate: float | None = None
    buffer_bytes: int = 0  # drop-tail, in front of the rate


def command(lanes: Sequence[Lane], *, realtime: bool = False) -> list[str]:
    """Builds the program if need be, and returns the command that runs these lanes.

    It prints `ready` once the interfaces are open. On SIGINT or SIGTERM it prints one line of JSON,
    with the counters of each interface in order of first mention, and exits.
    """
    words = ["--realtime"] if realtime else []
    for lane in lanes:
        check_delay(lane.delay)
        check_shape(lane.rate, lane.buffer_bytes)
        numbers = (round(lane.delay * 1e9), lane.rate or 0, lane.buffer_bytes)
        words += [lane.source, lane.sink, *map(str, numbers)]
    return [str(delay_line_program()), *words]
