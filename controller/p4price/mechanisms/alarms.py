"""What a port can tell its operator is wrong, and that the controller cannot put right."""

from enum import Enum


class Alarm(Enum):
    """The value names the alarm in metrics."""

    IGNORES_MARKS = "ignores_marks"
    OSCILLATING = "oscillating"
    CLASS_D_LOSS = "class_d_loss"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Alarm.IGNORES_MARKS: "the traffic ignores marks: the queue stands whatever the price; "
    "look for a flood, senders without ECN, or windows at their floor",
    Alarm.OSCILLATING: "the queue oscillated, so gamma was lowered; "
    "set 'max_rtt' to the longest round trip",
    Alarm.CLASS_D_LOSS: "class D loses more than its goal, with k and d at their limits; "
    "widen their ranges, or admit less class D traffic",
}
