"""A group of like flows between two hosts."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BeforeValidator, Field

from p4price.base import units
from p4price.base.fields import Flag, Period, Rate, Size, Time, choice, ranged, text_of, whole
from p4price.base.problems import Problem, quoted
from p4price_hosts.sender import FORMS, MAX_HISTORY, UNPRICED_LAWS
from p4price_lab.scenario.media_keys import MEDIA_TRAFFIC_KEYS, MediaKeys

PRICED_SENDERS = ("price", "rm", "direct", "rem", "vegas-cp", "wtp", "multcp")
NS3_SENDERS = ("reno", "cubic", "bbr", "dctcp")
# Linux's algorithms. Which of them a kernel has is found out when the lab starts.
KERNEL_SENDERS = (
    *NS3_SENDERS,
    *("bic", "cdg", "highspeed", "htcp", "hybla", "illinois", "lp", "nv", "scalable"),
    *("vegas", "veno", "westwood", "yeah"),
)
OWN_SENDERS = PRICED_SENDERS + UNPRICED_LAWS
PLANNED_SENDERS: tuple[str, ...] = ()
ESTIMATORS = ("inline", "switch")
TRANSPORTS = ("tcp", "udp")
CLASSES = ("rate", "delay")

# The keys that only some senders take.
SENDER_KEYS = {
    "rem": ("history", "x_min", "x_max", "beta", "smoothed", "ignore_loss"),
    "vegas-cp": ("history", "beta", "min_rtt"),
    "wtp": ("form",),
    "mcp": ("step",),
    "symbiosis": ("estimator", "epsilon", "time_unit", "gamma", "adaptive", "oscillation", "noise"),
}
PRICED_KEYS = ("transport", *dict.fromkeys(key for keys in SENDER_KEYS.values() for key in keys))

# Each kind of traffic, with the keys that only some kinds take.
TRAFFIC_KEYS = {
    "bulk": (),
    "web": ("arrivals", "size", "shape"),
    "constant": ("rate", "size"),
    "voice": (),
    "ping": ("interval",),
    "query": ("interval",),
    "connect": ("interval",),
    **MEDIA_TRAFFIC_KEYS,
}

MARKS_PER_WEIGHT = units.MARKS_PER_WEIGHT
MARKS_RANGE = (1e-4, 1e8)  # within the fixed point of hosts/laws/state.h
MAX_FLOWS = 100_000

# Defaults that depend on the sender or on the traffic.
_DEFAULTS: dict[str, dict[str, object]] = {
    "rm": {"k": 0.1},
    "rem": {"k": 0.1},
    "wtp": {"k": 0.5},
    "dctcp": {"ecn": True},
    "web": {"size": 30_000},
    "voice": {"size": 45, "interval": 0.02},  # one frame of AMR at 12.2 kb/s, in RTP
}


def parse_label(value: object) -> str:
    text = text_of(value, "a name")
    if len(text) > 200 or not text.isprintable():
        raise ValueError(f"{quoted(text)} cannot be a name; use up to 200 characters on one line")
    return text


def _arrivals(text: str) -> float:
    return units.parse_number(text, ("/s", "/sec", "persecond", "hz"))


Label = Annotated[str, BeforeValidator(parse_label)]
Window = Annotated[float, ranged(units.parse_window, 0.01, 1e6)]
Sender = Annotated[str, choice("sender", OWN_SENDERS + KERNEL_SENDERS, PLANNED_SENDERS)]


class FlowSettings(MediaKeys):
    """All of a flow but its name and its hosts."""

    count: Annotated[int, whole(1, MAX_FLOWS)] = 1
    start: Time = 0.0
    stop: Time | None = None
    stagger: Time = 0.0  # the starts are spread evenly over this time

    service_class: Annotated[str, choice("class", CLASSES)] = Field("rate", alias="class")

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

    traffic: Annotated[str, choice("traffic", TRAFFIC_KEYS)] = "bulk"
    arrivals: Annotated[float, ranged(_arrivals, 0.001, 1e6)] = 10.0
    size: Size = 1000
    shape: Annotated[float, ranged(units.parse_number, 1.01, 100)] = 1.2
    rate: Rate | None = None
    interval: Period = 0.1

    _synonyms: ClassVar = {
        "src": "from",
        "dst": "to",
        "dest": "to",
        "cc": "sender",
        "algorithm": "sender",
        "end": "stop",
        "type": "traffic",
        "protocol": "transport",
        "w": "weight",
    }

    def model_post_init(self, context: Any, /) -> None:
        defaults = _DEFAULTS.get(self.sender, {}) | _DEFAULTS.get(self.traffic, {})
        for key in defaults.keys() - self.model_fields_set:
            self.__dict__[key] = defaults[key]

    @property
    def has_sender(self) -> bool:
        """Whether the traffic is under congestion control, so that `sender` applies."""
        return self.traffic in ("bulk", "web")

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
    def is_stream(self) -> bool:
        """Whether it sends datagrams at a fixed rate."""
        return self.traffic in ("constant", "voice")

    @property
    def is_media(self) -> bool:
        """Whether it plays a trace of frames: video, or calls."""
        return self.traffic in MEDIA_TRAFFIC_KEYS

    @property
    def pays_by_time(self) -> bool:
        """Whether the weight stands for marks a second, and so is scaled by `weight_scale`."""
        return self.is_priced and self.sender not in ("wtp", "multcp")

    def start_of(self, index: int) -> float:
        return self.start + self.stagger * index / self.count

    def _problems(self) -> Iterator[Problem]:
        for key in sorted(self.model_fields_set - set(TRAFFIC_KEYS[self.traffic])):
            if kinds := [f"'traffic: {k}'" for k, keys in TRAFFIC_KEYS.items() if key in keys]:
                yield Problem(
                    (key,), f"{self.traffic} traffic has no '{key}'; it needs {' or '.join(kinds)}"
                )
        if self.traffic == "constant" and self.rate is None:
            yield Problem(("traffic",), "constant traffic needs a rate, such as 'rate: 1Mbit'")
        if self.stop is not None and self.stop <= self.start_of(self.count - 1):
            yield Problem(("stop",), "a flow would stop before it starts; make 'stop' later")
        yield from self._sender_problems()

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


class Flow(FlowSettings):
    name: Label
    source: Label = Field(alias="from")
    destination: Label = Field(alias="to")


class FlowInstance(NamedTuple):
    """One of a group's `count` flows."""

    flow: Flow
    index: int  # type: ignore[assignment]  # hides tuple.index
    start: float
    stop: float
    marks_per_s: float  # the willingness to pay, with the scenario's weight_scale applied
