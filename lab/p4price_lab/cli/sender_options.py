"""The options that choose a sender, which `p4price send` and `p4price exec` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from p4price.errors import InputError

if TYPE_CHECKING:
    from p4price_hosts import Sender

Law = Annotated[
    str,
    typer.Option(
        metavar="LAW", help="price, direct, rm, rem, vegas-cp, wtp, multcp, mcp or symbiosis."
    ),
]
Weight = Annotated[
    float,
    typer.Option(metavar="N", min=0.001, max=1e6, help="As in a scenario: 1 is 20 marks a second."),
]
Gain = Annotated[
    float | None, typer.Option("--k", metavar="N", help="The gain.", show_default="the law's")
]
Phi = Annotated[
    float | None,
    typer.Option(
        metavar="N", help="The path's base, for rem and vegas-cp.", show_default="a port's default"
    ),
]


def sender_from(
    name: str, weight: float, k: float | None, signal: str, phi: float | None
) -> Sender:
    from p4price.base.units import MARKS_PER_WEIGHT
    from p4price_hosts import Sender
    from p4price_hosts.sender import UNPRICED_LAWS
    from p4price_hosts.tcp.installation import check_weight
    from p4price_lab.scenario.model.sender_keys import OWN_SENDERS

    name, signal = name.lower(), signal.lower()
    check_weight(weight)
    if name not in OWN_SENDERS:
        raise InputError(f"--sender: {name!r} is none of {', '.join(OWN_SENDERS)}")
    if name in UNPRICED_LAWS and (weight != 1 or k is not None):
        raise InputError(f"--{'weight' if k is None else 'k'}: {name} pays no price; remove this")
    if phi is not None and name not in ("rem", "vegas-cp"):
        raise InputError(f"--phi: {name} decodes no price; only rem and vegas-cp do")
    # Each law reads one of the two forms of the weight.
    return Sender(name, weight * MARKS_PER_WEIGHT, k, weight=weight, signal=signal, phi=phi)
