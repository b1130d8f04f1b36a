import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from p4price.base.units import format_rate
from p4price.errors import InputError
from p4price_hosts.declaration import BETA, Hop, SenderLaw, Values
from p4price_hosts.keys import Count, Flag, Number, Rate

_LEAST = "Its least rate, and its rate when the whole history is marked."
_MOST = "Its highest rate, and its rate when none is marked."
_KEYS = (
    Count("history", "The packets that a price is decoded from.", 100, 2, 128),
    replace(BETA, default=0.01),
    Flag("smoothed", "Steps towards the window that it can buy, once a round."),
    Flag("ignore_loss", "Makes no response to loss, as in its paper."),
)


class Rem(SenderLaw):
    name, number = "rem", 4
    summary = "The REM source, which sends at the rate that the decoded price buys."
    keys = (
        *_KEYS,
        Number("x_min", f"{_LEAST} In packets a second.", None, 2**-16, 2**27),
        Number("x_max", f"{_MOST} In packets a second.", None, 2**-16, math.inf),
    )
    flow_keys = (
        *_KEYS,
        Rate("x_min", _LEAST, None, 1e3, 1e13),
        Rate("x_max", f"{_MOST} By default, twice the path's slowest link.", None, 1e3, 1e13),
    )
    gain = 0.1
    decodes_price = True

    def fit(self, keys: Values, path: Sequence[Hop]) -> dict[str, Any]:
        rates = {"x_min": keys["x_min"], "x_max": _x_max(keys, path)}
        packets = {name: rate and rate / path[0].frame_bits for name, rate in rates.items()}
        return super().fit(keys, path) | packets

    def faults(self, keys: Values, path: Sequence[Hop]) -> Iterator[tuple[str, str]]:
        if keys["x_min"] and keys["x_min"] > (x_max := _x_max(keys, path) or math.inf):
            yield "x_min", f"this is above x_max, which is {format_rate(x_max)}; lower it"

    def check(self, keys: Values) -> None:
        if (keys["x_min"] or 0) > (keys["x_max"] or math.inf):
            raise InputError(f"x_min is {keys['x_min']!r}: it must not be above x_max")

    def variant(self, keys: Values) -> str | None:
        return "smoothed" if keys["smoothed"] else None


def _x_max(keys: Values, path: Sequence[Hop]) -> float | None:
    return keys["x_max"] or min((2 * hop.rate for hop in path if hop.rate), default=None)
