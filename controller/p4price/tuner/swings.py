"""Tells a queue that oscillates from one that is only noisy, for the tuners."""

from operator import mul
from statistics import fmean, median
from typing import NamedTuple

_VERDICT_EVERY = 16  # rounds
_MEMORY = 96  # rounds
_SWINGING = -0.6  # correlations; a lone overshoot and undershoot reach -0.5
_CALM = -0.4
_HARMLESS_SWING = 0.05  # of the target
_RAISE = 1.2
_CAUTIOUS_RAISE = 1.01
_BACK_OFF = 0.6


class History(NamedTuple):
    """The queue's mean error in each round since the last back-off, and in the round under way."""

    errors: tuple[float, ...] = ()
    area: float = 0.0
    duration: float = 0.0
    has_swung: bool = False


def watch(
    history: History, error: float, duration: float, *, round_time: float, target: float
) -> tuple[float, History]:
    """Takes one interval's error. Returns the factor by which gamma should change, mostly 1."""
    errors, area, elapsed, has_swung = history
    area, elapsed = area + error * duration, elapsed + duration
    if elapsed <= round_time:
        return 1, History(errors, area, elapsed, has_swung)
    errors, factor = (*errors, area / elapsed), 1.0
    if len(errors) > _VERDICT_EVERY and len(errors) % _VERDICT_EVERY == 0:
        correlation = _least_correlation(errors, _HARMLESS_SWING * target)
        if correlation < _SWINGING and not _is_dying_away(errors):
            return _BACK_OFF, History(has_swung=True)
        if correlation > _CALM:
            factor = _CAUTIOUS_RAISE if has_swung else _RAISE
        errors = errors[_VERDICT_EVERY - _MEMORY :]
    return factor, History(errors, has_swung=has_swung)


def _least_correlation(errors: tuple[float, ...], harmless: float) -> float:
    """Near -1 for a steady swing, which mirrors itself half a period later. Near 0 for noise."""
    middle = median(errors)
    # Only the side counts, so neither a stall nor a lopsided swing can mislead.
    sides = [min(max((error - middle) / harmless, -1), 1) for error in errors]
    # Not at a lag of one: a reading that comes late makes one interval long and the next short.
    lags = range(2, len(sides) // 2)
    return min(sum(map(mul, sides, sides[lag:])) for lag in lags) / len(sides)


def _is_dying_away(errors: tuple[float, ...]) -> bool:
    """A stable loop also rings for a while after a jolt."""
    sizes = [abs(error) for error in errors]
    half = len(sizes) // 2
    return fmean(sizes[half:]) < fmean(sizes[:half]) / 2
