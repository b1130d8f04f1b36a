"""A port's shares, checked, in the form that runtime/share.h takes."""

from collections.abc import Sequence

from p4price.switch import Share
from p4price_switch.limits import MAX_QUEUES, check, check_shape

_WEIGHTS = (1e-100, 1e100)  # no quotient of two overflows


def checked_shares(shares: Sequence[Share]) -> list[tuple[float, int]]:
    check("the number of queues", len(shares), 1, MAX_QUEUES, whole=True)
    for share in shares:
        check("a weight", share.weight, *_WEIGHTS)
        check_shape(None, share.buffer_bytes)
    return [(share.weight, share.buffer_bytes) for share in shares]
