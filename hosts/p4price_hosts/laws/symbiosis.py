from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from p4price_hosts.declaration import Hop, SenderLaw, Values, giving
from p4price_hosts.keys import Choice, Flag, Number, Share, Time

_UNIT = Time("period", "The unit of its time. By default, the least round trip.", None, 1e-6, 16)
_KEYS = (
    Number("epsilon", "Its growth rate, for each unit of time.", 1.95, 0.001, 1000),
    Number("gamma", "Its competition factor, or with `adaptive` the highest.", 0.95, 0.001, 0.999),
    Flag("adaptive", "Noisy measurements lower gamma.", True),
    Number("oscillation", "m, the size of the noise that it adds to its window.", 0.0),
    Share("noise", "The deviation of an error added to A, as a share of the capacity.", 0.0),
)
_ESTIMATOR = Choice(
    "estimator",
    "What measures the path. By default, the switches if its slowest link reports.",
    choices=("inline", "switch"),
)


class Symbiosis(SenderLaw):
    name, number = "symbiosis", 9
    summary = "TCP Symbiosis, which sets its window by the bandwidth that others leave."
    keys = (*_KEYS, _UNIT)
    flow_keys = (_ESTIMATOR, *_KEYS, replace(_UNIT, name="time_unit"))
    signals = ("ecn", "explicit")  # the switches' report takes the explicit price's place
    weight = None
    least_window = None
    counts_marks = False
    outruns_pace = has_view = True

    def fit(self, keys: Values, path: Sequence[Hop]) -> dict[str, Any]:
        slowest = min((hop.rate for hop in path if hop.rate), default=None)
        is_reported = any(hop.rate == slowest for hop in giving(path, "bandwidth"))
        usual = "switch" if is_reported and not giving(path, "explicit") else "inline"
        signal = "explicit" if (keys["estimator"] or usual) == "switch" else "ecn"
        same = {key.name: keys[key.name] for key in _KEYS}
        return same | {"signal": signal, "period": keys["time_unit"]}

    def faults(self, keys: Values, path: Sequence[Hop]) -> Iterator[tuple[str, str]]:
        if keys["estimator"] == "switch" and not giving(path, "bandwidth"):
            yield "estimator", "no link on its path reports; give one 'queue: {law: bandwidth}'"

    def without_echo(self, delivered: int) -> str | None:
        return "no report came back, so the sender measured inline" if delivered else None
