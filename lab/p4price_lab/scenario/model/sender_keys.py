"""A flow's `sender`, and the keys that senders take."""

from collections.abc import Iterator
from typing import Annotated, Any

from p4price.base import units
from p4price.base.fields import Flag, Rate, Time, choice, ranged, whole
from p4price.base.problems import Problem
from p4price_hosts.sender import FORMS, MAX_HISTORY, UNPRICED_LAWS
from p4price_lab.scenario.model.traffic_keys import TrafficKeys

PRICED_SENDERS = ("price", "rm", "direct", "rem", "vegas-cp", "wtp", "multcp")
NS3_SENDERS = ("reno", "cubic", "bbr", "dctcp")
# Linux's algorithms. Which of them a kernel has is found out when the lab starts.
KERNEL_SENDERS = (
    *NS3_SENDERS,
    *("bic", "cdg", "highspeed", "htcp", "hybla", "illinois", "lp", "nv", "scalable"),
    *("vegas", "veno", "westwood", "yeah"),
)
OWN_SENDERS = PRICED_SENDERS + UNPRICED_LAWS
ESTIMATORS = ("inline", "switch")
TRANSPORTS = ("tcp", "udp")

# The keys that only some senders take.
SENDER_KEYS = {
    "rem": ("history", "x_min", "x_max", "beta", "smoothed", "ignore_loss"),
    "vegas-cp": ("history", "beta", "min_rtt"),
    "wtp": ("form",),
    "mcp": ("step",),
    "symbiosis": ("estimator", "epsilon", "time_unit", "gamma", "adaptive", "oscillation", "noise"),
}
PRICED_KEYS = ("transport", *dict.fromkeys(key for keys in SENDER_KEYS.values() for key in keys))


_DEFAULTS: dict[str, dict[str, object]] = {
    "rm": {"k": 0.1},
    "rem": {"k": 0.1},
    "wtp": {"k": 0.5},
    "dctcp": {"ecn": True},
}

Window = Annotated[float, ranged(units.parse_window, 0.01, 1e6)]
Sender = Annotated[str, choice("sender", OWN_SENDERS + KERNEL_SENDERS)]


class SenderKeys(TrafficKeys):
    sender: Sender = "price"
    transport: Annotated[str, choice("transport", TRANSPORTS)] = "tcp"
    weight: Annotated[float, ranged(units.parse_number, 0.001, 1e6)] = 1.0
    k: Annotated[float, ranged(units.parse_number, 0.001, 1)] = 0.2
    min_window: Window | None = None
    initial_window: Window | None = None
    slow_start: Flag = True
    paced: Flag = True
    ecn: Flag = False

    history: Annotated[int, whole(2, MAX_HISTORY)] | None = None
    x_min: Rate | None = None
    x_max: Rate | None = None
    beta: Annotated[float, ranged(units.parse_number, 1e-4, 1)] | None = None
    smoothed: Flag = False
    ignore_loss: Flag = False
    min_rtt: Flag = False
    form: Annotated[str, choice("form", FORMS)] = "increase"

    step: Annotated[Rate, ranged(units.parse_rate, 1e3, 1e11, units.format_rate)] | None = None
    estimator: Annotated[str, choice("estimator", ESTIMATORS)] | None = None
    epsilon: Annotated[float, ranged(units.parse_number, 0.001, 1000)] | None = None
    time_unit: Annotated[Time, ranged(units.parse_time, 1e-6, 16, units.format_time)] | None = None
    gamma: Annotated[float, ranged(units.parse_number, 0.001, 0.999)] | None = None
    adaptive: Flag = True
    oscillation: Annotated[float, ranged(units.parse_number, 0, 1)] = 0.0
    noise: Annotated[float, ranged(units.parse_fraction, 0, 1)] = 0.0

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        defaults = _DEFAULTS.get(self.sender, {})
        for key in defaults.keys() - self.model_fields_set:
            self.__dict__[key] = defaults[key]

    @property
    def is_priced(self) -> bool:
        return self.has_sender and self.sender in PRICED_SENDERS

    @property
    def is_unpriced(self) -> bool:
        return self.has_sender and self.sender in UNPRICED_LAWS

    @property
    def uses_own_law(self) -> bool:
        """Whether a law of hosts/laws drives it: one of ours, or Reno over our transport."""
        is_own_reno = self.has_sender and (self.sender, self.transport) == ("reno", "udp")
        return self.is_priced or self.is_unpriced or is_own_reno

    @property
    def pays_by_time(self) -> bool:
        """Whether the weight stands for marks a second, and so is scaled by `weight_scale`."""
        return self.is_priced and self.sender not in ("wtp", "multcp")

    def _sender_problems(self) -> Iterator[Problem]:
        for key in sorted(self.model_fields_set - set(SENDER_KEYS.get(self.sender, ()))):
            if senders := [f"'sender: {s}'" for s, keys in SENDER_KEYS.items() if key in keys]:
                yield Problem(
                    (key,), f"sender {self.sender} has no '{key}'; it needs {' or '.join(senders)}"
                )
        if self.has_sender and not self.uses_own_law and self.transport == "udp":
            yield Problem(
                ("transport",),
                f"{self.sender} runs only over TCP; over UDP, use reno, {', '.join(OWN_SENDERS)}",
            )
        if self.sender == "multcp" and self.weight < 1:
            yield Problem(("weight",), "multcp's weight is a number of Reno flows; give at least 1")
