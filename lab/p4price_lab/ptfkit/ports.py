"""Ports of a network file that suit tests."""

from typing import Any

from p4price.laws import DEFAULT_LAW
from p4price_lab.ptfkit.frames import FULL_FRAME

# A price of 100 on an empty queue, which marks every packet.
TOP_PRICE = {"law": DEFAULT_LAW, "classic": "same", "gamma": 1, "b0": -100}


def port_at(
    packets_per_s: float, queue: dict[str, Any] | None = None, buffer: int = 200
) -> dict[str, Any]:
    """A port that sends so many full-size packets a second, and holds `buffer` of them."""
    rate = f"{packets_per_s * FULL_FRAME * 8}bit/s"
    return {"rate": rate, "buffer": f"{buffer} packets", "queue": queue or {}}


def flat_price(law: str, price: float, **queue: Any) -> dict[str, Any]:
    """A port whose price is all but the same at any backlog, and for any packet."""
    curve = {"rule": "pc2", "gamma": price / 39000, "b0": -39000}
    return port_at(5000, {"law": law, "classic": "same", **curve, **queue})
