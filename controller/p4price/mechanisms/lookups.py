"""The lookup tables that stand in for logarithms, exponentials and powers in the pipeline.

A mark probability passes through three roundings: of the level (0.65%), of the gain (0.04%) and of
the price (0.28%). Together they stay under 1%, give or take a step of the 16-bit chance.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import TypeVar

from p4price.switch import Entry, Prefix
from p4price.telemetry import DELAY_BUCKET_EDGES_US, WAIT_BITS

STATIC_TABLES = ("level_to_log", "price_to_chance", "delay_buckets")
BIT_CHANCE_TABLE = "price_to_bit_chances"
LEVEL_BITS = 24
LOG_BITS = 16
LOG_STEPS_PER_OCTAVE = 1024
CERTAIN = 0xFFFF
SHARE_ONE = 1 << 24

# Gains and prices below one have negative logarithms, so both are stored this many octaves up.
_LOG_BIAS = 32
# The largest gain still leaves room in 16 bits for the largest level.
MAX_LOG_GAIN = (1 << LOG_BITS) - 1 - LEVEL_BITS * LOG_STEPS_PER_OCTAVE

_LEVEL_TOLERANCE = 0.0065
_CHANCE_TOLERANCE = 0.0028
_BIT_TOLERANCE = 0.011
_DECAY_TOLERANCE = 0.04
_DECAY_FLOOR = 0.05

# The four bits' bases (Zimmermann, 5.2.3). A port's phi scales all four alike.
_BIT_PHIS = (1.06, 1.007, 1.001, 1.00015)
_BIT_SCALES = tuple(math.log(phi, _BIT_PHIS[0]) for phi in _BIT_PHIS[1:])

_Value = TypeVar("_Value")


def to_log_gain(gain: float) -> int:
    return round((math.log2(gain) + _LOG_BIAS) * LOG_STEPS_PER_OCTAVE)


def from_log_gain(log_gain: int) -> float:
    return math.pow(2, log_gain / LOG_STEPS_PER_OCTAVE - _LOG_BIAS)


@cache
def static_entries() -> tuple[Entry, ...]:
    levels = (
        Entry("level_to_log", (prefix,), "set_log_level", (log_level,))
        for prefix, log_level in cover(_fit_log, LEVEL_BITS)
    )
    chances = (
        Entry("price_to_chance", (prefix,), "set_chance", (mark,))
        for prefix, mark in cover(fit_chance, LOG_BITS)
        if mark > 0
    )
    buckets = (
        Entry("delay_buckets", (prefix_of(range(*edges), WAIT_BITS),), "count_delay", (bucket,))
        for bucket, edges in enumerate(pairwise(DELAY_BUCKET_EDGES_US))
    )
    return (*levels, *chances, *buckets)


@cache
def bit_chance_entries() -> tuple[Entry, ...]:
    """For the signal of four bits. Each bit has its own phi, so the price is scaled for each."""

    def fit(low: int, high: int) -> tuple[int, ...] | None:
        chances = [fit_chance(low, high, scale, _BIT_TOLERANCE) for scale in _BIT_SCALES]
        return None if None in chances else tuple(chance or 0 for chance in chances)

    return tuple(
        Entry(BIT_CHANCE_TABLE, (prefix,), "set_bit_chances", chances)
        for prefix, chances in cover(fit, LOG_BITS)
        if any(chances)
    )


@cache
def decay_entries(table: str, action: str, weight: int) -> tuple[Entry, ...]:
    """1 - (1 - weight)^steps, in 2^-24ths. It is exact for the few steps of a busy port."""

    def fit(low: int, high: int) -> int | None:
        least, most = (1 - (1 - weight / SHARE_ONE) ** steps for steps in (low, high))
        is_close = most - least <= _DECAY_TOLERANCE * min(least, max(1 - most, _DECAY_FLOOR))
        return round((least + most) / 2 * SHARE_ONE) if is_close else None

    return tuple(
        Entry(table, (weight, prefix), action, (share,))
        for prefix, share in cover(fit, LEVEL_BITS)
        if share < SHARE_ONE
    )


def cover(fit: Callable[[int, int], _Value | None], bits: int) -> Iterator[tuple[Prefix, _Value]]:
    """The shortest prefixes for which `fit` gives one value that serves the whole range."""
    ranges = [range(1 << bits)]
    while ranges:
        keys = ranges.pop()
        if (value := fit(keys[0], keys[-1])) is not None:
            yield prefix_of(keys, bits), value
        elif half := len(keys) // 2:
            ranges += [keys[half:], keys[:half]]


def prefix_of(keys: range, bits: int) -> Prefix:
    return Prefix(keys.start, bits - len(keys).bit_length() + 1)


def _fit_log(low: int, high: int) -> int | None:
    if low == 0:
        return None
    log_level = round(math.log2(low * high) / 2 * LOG_STEPS_PER_OCTAVE)
    level = math.pow(2, log_level / LOG_STEPS_PER_OCTAVE)
    return log_level if max(level / low, high / level) <= 1 + _LEVEL_TOLERANCE else None


def fit_chance(
    low: int, high: int, scale: float = 1, tolerance: float = _CHANCE_TOLERANCE
) -> int | None:
    least, most = (-math.expm1(-scale * from_log_gain(key)) * CERTAIN for key in (low, high))
    # The top price must mark every packet, and not merely all but 0.28% of them.
    if round(most) == CERTAIN and round(least) < CERTAIN:
        return None
    chance = round((least + most) / 2)
    error = max(chance - least, most - chance)
    return chance if error <= max(1, tolerance * least) else None
