"""MCP's load code, which reports on a link and never marks."""

from dataclasses import dataclass

from p4price.laws.base import WINDOW, Law, Signal, work_scale
from p4price.mechanisms import tofino
from p4price.mechanisms.keys import Key
from p4price.mechanisms.values import Values, micros

LOADS = {"moderate": 0.48, "high": 0.88, "overload": 0.98}  # at which codes 1, 2 and 3 begin

_PERIOD = Key("t_avg", WINDOW, "The period, which its senders must be told.", 0.2, "`200ms`")


@dataclass(frozen=True)
class LoadCodeValues(Values):
    table = "load_codes"
    action = "code_load"

    rate: float
    period: float

    def v1model(self) -> dict[str, int]:
        scale = work_scale(self.rate)
        work = {name: micros(load * self.period * scale) for name, load in LOADS.items()}
        return {"window": micros(self.period), **work}


class LoadCode(Law):
    name = "mcp"
    summary = "Writes a two-bit code for its load into the DSCP."
    number = 6
    values_type = LoadCodeValues
    keys = (_PERIOD,)
    signal = Signal.LOAD_CODE
    sender = "mcp"
    not_per_class = "needs the DSCP, which names the class there"
    tofino = (tofino.SERVICES,)

    def values(self) -> LoadCodeValues:
        return LoadCodeValues(self.rate, _PERIOD.of(self.queue))
