"""A published figure, with the range in which ours counts as the same."""

import math
from dataclasses import dataclass
from typing import NamedTuple

__all__ = ["UTILISATION", "near"]


class Tolerance(NamedTuple):
    text: str
    margin: float = 0
    factor: float = 1


def points(margin: float) -> Tolerance:
    """For figures in per cent, and for scores."""
    return Tolerance(f"{margin:g} points", margin=margin)


def factor(times: float) -> Tolerance:
    return Tolerance(f"factor {times:g}", factor=times)


EXACT = Tolerance("none")
UTILISATION = points(3)
QUEUE = factor(2)  # backlog, delay and loss
SHARE = factor(1.2)


@dataclass(frozen=True)
class Published:
    text: str
    low: float
    high: float
    tolerance: Tolerance

    def admits(self, ours: float) -> bool:
        """False for NaN, which stands for a figure that a run could not give."""
        _, margin, times = self.tolerance
        return self.low / times - margin <= ours <= self.high * times + margin


UNPUBLISHED = Published("–", -math.inf, math.inf, Tolerance("–"))


def near(value: float, tolerance: Tolerance) -> Published:
    return Published(f"{value:.4g}", value, value, tolerance)


def above(bound: float, tolerance: Tolerance) -> Published:
    return Published(f"> {bound:g}", bound, math.inf, tolerance)


def below(bound: float, tolerance: Tolerance) -> Published:
    return Published(f"< {bound:g}", -math.inf, bound, tolerance)


def between(one: float, other: float, tolerance: Tolerance) -> Published:
    low, high = sorted((one, other))
    return Published(f"{low:g}–{high:g}", low, high, tolerance)
