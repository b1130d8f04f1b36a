from collections.abc import Iterator, Sequence
from typing import Any

from p4price_hosts.declaration import Hop, SenderLaw, Values, giving
from p4price_hosts.keys import Rate, Time

_STEP = Rate("step", "Its additive step, which is also its first and least rate.", 80e3, 1e3, 1e11)
_PACKETS_BEFORE_AN_ECHO = 10  # the first leaves before the request that starts the echo


class Mcp(SenderLaw):
    name, number = "mcp", 8
    summary = "MCP, which sets its rate by the path's load code."
    keys = (_STEP, Time("period", "T, as the path's ports have it.", 0.2, 1e-6, 16))
    flow_keys = (_STEP,)
    signals = ("ecn", "four-bits")  # it has no other way, and takes the four bits under either name
    weight = None
    least_window = 0
    ignores = ("min_window", "slow_start", "initial_window", "paced")
    counts_marks = False
    owns_dscp = outruns_pace = has_view = True
    modes = ("scaling", "overloaded", "fairing", "enhancing", "smoothing", "stable")

    def fit(self, keys: Values, path: Sequence[Hop]) -> dict[str, Any]:
        # With several periods, the slowest port's code is the last to be fresh.
        periods = (hop.setting("t_avg") for hop in giving(path, "load-code"))
        return {**keys, "signal": "four-bits", "period": max(periods, default=None)}

    def faults(self, keys: Values, path: Sequence[Hop]) -> Iterator[tuple[str, str]]:
        for hop in giving(path, "four-bits")[:1]:
            yield "sender", f"sender mcp would read the four bits of {hop.name} as its own"

    def notes(self, keys: Values, path: Sequence[Hop]) -> Iterator[str]:
        if not giving(path, "load-code"):
            yield "no switch port on its path has law mcp, so it goes by loss alone."
        if edge := next((hop for hop in path if not hop.trusted), None):
            yield f"{edge.name} is not trusted, so from there on it cannot ask for fairness."

    def without_echo(self, delivered: int) -> str | None:
        is_late = delivered > _PACKETS_BEFORE_AN_ECHO
        return "no load code came back, so the sender went by loss alone" if is_late else None
