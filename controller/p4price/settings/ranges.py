"""The ranges within which the controller tunes RD's k and d."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from p4price.base import units
from p4price.base.fields import Wait, ranged
from p4price.base.model import pair


def in_order(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("the range runs backwards; give the lower end first")
    return ends


Ratio = Annotated[float, ranged(units.parse_number, 0.01, 1000)]
RatioRange = Annotated[
    tuple[Ratio, Ratio], BeforeValidator(lambda v: pair(v, "[1, 4]")), AfterValidator(in_order)
]
WaitRange = Annotated[
    tuple[Wait, Wait], BeforeValidator(lambda v: pair(v, "[10ms, 50ms]")), AfterValidator(in_order)
]
LossGoal = Annotated[float, ranged(units.parse_fraction, 1e-5, 0.5, lambda v: f"{100 * v:g}%")]
