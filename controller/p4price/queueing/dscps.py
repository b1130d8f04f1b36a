"""The DSCPs that ask for class D, by number or by name."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator

from p4price.base import units
from p4price.base.problems import quoted
from p4price.mechanisms.values import DscpSet

PRICED_DELAY_DSCP = 4  # as in p4src/shared/constants.p4
DEFAULT_DELAY_DSCPS = (PRICED_DELAY_DSCP, 44, 45, 46)  # and VOICE-ADMIT, NQB and EF

_NAMES = {
    "le": 1,
    "va": 44,
    "nqb": 45,
    "ef": 46,
    **{f"cs{selector}": 8 * selector for selector in range(8)},
    **{f"af{rank}{drop}": 8 * rank + 2 * drop for rank in range(1, 5) for drop in range(1, 4)},
}
_RESERVED = {0: "unmarked traffic", 3: "what priced flows send"}


def dscp_set(dscps: Iterable[int]) -> DscpSet:
    return DscpSet(sum(1 << dscp for dscp in set(dscps)))


def dscps_in(dscps: DscpSet) -> list[int]:
    return [dscp for dscp in range(64) if dscps >> dscp & 1]


def _number(text: str) -> int:
    if re.fullmatch("0x[0-9a-f]+|0b[01]+", text):
        return int(text, 0)
    return _NAMES[text] if text in _NAMES else units.parse_integer(text, ())


def _dscp(value: object) -> int:
    try:
        number = _number(str(value).strip().lower())
    except ValueError:
        raise ValueError(
            f"expected a DSCP such as 4, or a name such as ef or af41, not {quoted(value)}"
        ) from None
    if not 0 <= number < 64:
        hint = f"; as a TOS byte, it holds DSCP {number >> 2}" if 0 < number < 256 else ""
        raise ValueError(f"{quoted(value)} is outside the range 0 to 63{hint}")
    if number in _RESERVED:
        raise ValueError(f"DSCP {number} is {_RESERVED[number]}, and stays in class R; remove it")
    return number


def _dscps(value: object) -> tuple[int, ...]:
    """numbers other than 0 and 3 (`46`, `0x2e`), or names such as `ef`, `cs5` and `af41`"""
    values = value if isinstance(value, list | tuple) else [value]
    if not values:
        raise ValueError("give at least one DSCP, such as [4, ef]")
    return tuple(sorted(set(map(_dscp, values))))


DelayDscps = Annotated[tuple[int, ...], BeforeValidator(_dscps)]
