"""How a port queues, prices and marks."""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar

from p4price.base import units
from p4price.base.fields import Flag, Wait, choice, ranged
from p4price.base.model import Model
from p4price.base.problems import Problem, listed
from p4price.settings.dscps import DelayDscps
from p4price.settings.ranges import LossGoal, Ratio, RatioRange, WaitRange

_PRICE_KEYS = ("rule", "gamma")

# The keys that each law takes, beyond those of its price rule and those for classic traffic.
LAW_KEYS = {
    "none": (),
    "sbrm": _PRICE_KEYS,
    "rem": (*_PRICE_KEYS, "phi"),
    "rem4": (*_PRICE_KEYS, "phi"),
    "epf": _PRICE_KEYS,
    "vq": ("target", "limit", "theta"),
    "red": ("target", "min_th", "max_th", "max_p", "wq", "spacing"),
    "load": ("t_avg", "rho0", "a"),
    "mcp": ("t_avg",),
    "bandwidth": ("t_avg",),
}
RULE_KEYS = {
    "pc1": ("delta", "period", "theta"),
    "pc2": ("target", "b0", "max_rtt"),
    "pc3": ("target", "b0", "max_rtt", "alpha", "delta", "period", "theta"),
}
# REM reads prices well at mark rates of 20% to 97%: with this base, prices of 0.03 to 0.5.
DEFAULT_PHI = 1000.0
DEFAULT_MCP_PERIOD = 0.2  # its senders must be told the ports' period
LAWS = tuple(LAW_KEYS)
PLANNED_LAWS: tuple[str, ...] = ()

_COUNTING_KEYS = ("update", "expiry", "count_acks")
_RD_KEYS = ("k", "d", "k_range", "d_range", "d_loss", "delay_dscps", *_COUNTING_KEYS)
SERVICE_KEYS = {
    "fifo": (),
    "rd": _RD_KEYS,
    "srd": (*_RD_KEYS, "flush"),
    "tmd": ("k", *_COUNTING_KEYS),
}
SERVICES = tuple(SERVICE_KEYS)
PLANNED_SERVICES: tuple[str, ...] = ()
SERVICE_PARAMETERS = tuple(dict.fromkeys(key for keys in SERVICE_KEYS.values() for key in keys))
RD_CLASSES = ("rate", "delay")
TMD_CLASSES = ("other", "slow_start")
PRICED_DELAY_DSCP = 4  # as in p4src/shared/constants.p4
DEFAULT_DELAY_DSCPS = (PRICED_DELAY_DSCP, 44, 45, 46)  # and VOICE-ADMIT, NQB and EF
_CLASSES = {"fifo": (), "rd": RD_CLASSES, "srd": RD_CLASSES, "tmd": TMD_CLASSES}
_NOT_WITH_RD = {
    "mcp": "needs the DSCP, which names the class there",
    "rem4": "needs the DSCP, which names the class there",
    "bandwidth": "reports on a whole port",
}

# Keys that count full-size packets, and so stand for a wait at the port's rate.
PACKET_KEYS = ("b0", "limit", "min_th", "max_th")
PARAMETERS = tuple(
    dict.fromkeys(key for keys in (*RULE_KEYS.values(), *LAW_KEYS.values()) for key in keys)
)

LEAST_WEIGHT, MOST_WEIGHT = 0.001, 1e6

Weight = Annotated[float, ranged(units.parse_number, LEAST_WEIGHT, MOST_WEIGHT)]
Packets = Annotated[float, ranged(units.parse_window, 0, 1e9)]
Share = Annotated[float, ranged(units.parse_fraction, 0, 1)]
Smoothing = Annotated[float, ranged(units.parse_number, 1e-5, 1)]
Interval = Annotated[Wait, ranged(units.parse_time, 0.01, 8, units.format_time)]


class Queue(Model):
    """A parameter left at None takes a default that suits the port's rate."""

    law: Annotated[str, choice("law", LAWS, PLANNED_LAWS, {"service": SERVICES})] = "none"
    target: Wait | None = None

    rule: Annotated[str, choice("price rule", RULE_KEYS)] | None = None
    gamma: Annotated[float, ranged(units.parse_number, 1e-9, 100)] | None = None
    b0: Annotated[float, ranged(units.parse_window, -1e9, 1e9)] | None = None
    max_rtt: Wait | None = None
    alpha: Annotated[float, ranged(units.parse_number, 1e-5, 10)] | None = None
    delta: Smoothing | None = None
    period: Annotated[Wait, ranged(units.parse_time, 16e-6, 1, units.format_time)] | None = None
    theta: Annotated[float, ranged(units.parse_fraction, 0.01, 1)] | None = None
    phi: Annotated[float, ranged(units.parse_number, 1.00001, 1e12)] | None = None

    limit: Annotated[float, ranged(units.parse_window, 1, 1e9)] | None = None

    min_th: Packets | None = None
    max_th: Packets | None = None
    max_p: Share | None = None
    wq: Smoothing | None = None
    spacing: Flag | None = None

    t_avg: Annotated[Wait, ranged(units.parse_time, 1e-3, 8, units.format_time)] | None = None
    rho0: Share | None = None
    a: Annotated[float, ranged(units.parse_number, 0.001, 100)] | None = None

    not_ect: Annotated[str, choice("treatment", ("drop", "pass"))] = "drop"
    drop_above: Wait | None = None
    classic: Annotated[str, choice("treatment", ("same", "coupled"))] = "coupled"
    classic_rtt: Wait | None = None
    classic_weight: Weight | None = None

    observe: Flag = False

    service: Annotated[str, choice("service", SERVICES, elsewhere={"law": LAWS})] = "fifo"
    k: Ratio | None = None
    d: Wait | None = None
    k_range: RatioRange | None = None
    d_range: WaitRange | None = None
    d_loss: LossGoal | None = None
    delay_dscps: DelayDscps | None = None
    flush: Flag | None = None
    update: Interval | None = None
    expiry: Interval | None = None
    count_acks: Flag | None = None
    count_flows: Flag = False  # on a FIFO port; the other services always do

    _synonyms: ClassVar = {"aqm": "law", "type": "law", "delay": "target", "threshold": "target"}

    @property
    def price_rule(self) -> str | None:
        """Where the price comes from, for a law that has one."""
        if "rule" not in LAW_KEYS.get(self.law, ()):
            return None
        return self.rule or ("pc2" if self.law == "sbrm" else "pc3")

    @property
    def base(self) -> float:
        """A price of p marks 1 - base^-p of the packets."""
        return (self.phi or DEFAULT_PHI) if "phi" in LAW_KEYS.get(self.law, ()) else math.e

    @property
    def is_tuned(self) -> bool:
        """Whether the controller tunes the law: it can, and no key fixes what it would move."""
        can = self.price_rule in ("pc2", "pc3") or self.law == "vq"
        return can and not self._given("gamma", "b0", "theta", "limit")

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the service's class 0 and class 1, if it has classes."""
        return _CLASSES[self.service]

    @property
    def is_divided(self) -> bool:
        """Whether each class has a queue of its own."""
        return self.classes == RD_CLASSES

    @property
    def ratio(self) -> float:
        """k, or its default, from which tuning starts."""
        usual = self.k or (2.0 if self.is_divided else 0.5)
        low, high = self.k_range or (usual, usual)
        return min(max(usual, low), high)

    @property
    def bound(self) -> float:
        """d, or its default, or the most that tuning may make it."""
        return self.d_range[1] if self.d_range else self.d or 0.01

    @property
    def loss_goal(self) -> float | None:
        """For class D, if k or d is tuned or the loss is watched."""
        return self.d_loss or (0.01 if self.k_range or self.d_range else None)

    @property
    def class_d_dscps(self) -> tuple[int, ...]:
        return self.delay_dscps or DEFAULT_DELAY_DSCPS

    @property
    def counts_acks(self) -> bool:
        return bool(self.count_acks)

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    def _problems(self) -> Iterator[Problem]:
        # A written `law: none` may keep its parameters, so that one edit switches a law off.
        if "law" not in self.model_fields_set:
            for key in self._given(*PARAMETERS, "drop_above", "classic_rtt", "classic_weight")[:1]:
                yield Problem((key,), "this does nothing without a law; add 'law: sbrm'")
        elif self.law != "none":
            yield from list(self._foreign_keys()) or self._conflicts()
        yield from self._service_problems()

    def _service_problems(self) -> Iterator[Problem]:
        keys = SERVICE_KEYS[self.service] or (_COUNTING_KEYS if self.count_flows else ())
        for key in (key for key in self._given(*SERVICE_PARAMETERS) if key not in keys):
            if self.classes:
                yield Problem((key,), f"{self.service} has no '{key}'; it takes {listed(keys)}")
            elif "service" not in self.model_fields_set:  # as with a written `law: none`
                yield Problem((key,), "this does nothing without a service; add 'service: rd'")
        for key in self._given("k", "d"):
            if self._given(f"{key}_range"):
                yield Problem((key,), f"'{key}_range' tunes {key}; give only one of them")
        if self.is_divided and (reason := _NOT_WITH_RD.get(self.law)):
            yield Problem(("law",), f"{self.law} cannot run with {self.service}: it {reason}")
        if self.observe and self.classes:
            yield Problem(
                ("observe",),
                f"{self.service} cannot be tried without changing the traffic; "
                "observe the law with 'service: fifo'",
            )
        elif self.observe and "law" not in self.model_fields_set:
            yield Problem(("observe",), "this does nothing without a law; add 'law: sbrm'")

    def _foreign_keys(self) -> Iterator[Problem]:
        rule = self.price_rule
        keys = (*LAW_KEYS[self.law], *RULE_KEYS.get(rule or "", ()))
        law = f"{self.law} with rule {rule}" if rule else self.law
        for key in self._given(*PARAMETERS):
            if key not in keys:
                yield Problem((key,), f"{law} has no '{key}'; it takes {listed(keys)}")

    def _conflicts(self) -> Iterator[Problem]:
        if self.price_rule == "pc2":
            if self.target is not None and (fixed := self._given("gamma", "b0")):
                yield Problem(
                    (fixed[0],), "'target' tunes gamma and b0; give either 'target' or those two"
                )
            elif self.b0 is not None and self.gamma is None:
                yield Problem(("b0",), "'b0' needs 'gamma'; add it, or give 'target' instead")
        elif self.target is not None:
            for key in self._given(*PACKET_KEYS)[:1]:
                yield Problem((key,), f"'target' sets '{key}'; give only one of them")
        elif (self.b0 or 0) < 0:
            yield Problem(("b0",), "pc3 holds the queue at b0, so it cannot be negative")

        if len(thresholds := self._given("min_th", "max_th")) == 1:
            yield Problem((thresholds[0],), "give 'min_th' and 'max_th' together")
        elif self.min_th is not None and self.max_th is not None and self.min_th >= self.max_th:
            yield Problem(("max_th",), "this must be above 'min_th'")
        if self.classic != "coupled":
            for key in self._given("classic_rtt", "classic_weight"):
                yield Problem((key,), "this does nothing beside 'classic: same'; remove it")
