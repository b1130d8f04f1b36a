"""Spreads counts that were seen in a burst over the time that a link needed to carry them."""

import numpy as np

from p4price_lab.results.figures.fairshare import Floats


def delayed_to_rate(totals: Floats, times: Floats, rate: float) -> Floats:
    """A running total that rises no faster than `rate`: what is too much waits for room."""
    lead = totals - rate * (times - times[0])
    paced: Floats = totals - (lead - np.minimum.accumulate(lead))
    return paced


def advanced_to_rate(totals: Floats, times: Floats, rate: float) -> Floats:
    """The same, but what is too much came in the intervals before, as far as they had room."""
    earliest = -delayed_to_rate(-totals[::-1], -times[::-1], rate)[::-1]
    earliest[0] = totals[0]
    return delayed_to_rate(earliest, times, rate)
