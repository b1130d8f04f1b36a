"""Linux's own TCP algorithms. Which of them a kernel has is found out when the lab starts."""

from typing import NamedTuple

PLAIN = "reno"  # every kernel has it
BASELINE = "cubic"  # what a run is compared with


class StockTcp(NamedTuple):
    ns3_type: str | None = None  # None if only a kernel has it
    ecn: bool = False  # whether it asks for ECN unless told not to
    without_ecn: str | None = None  # what Linux then runs in its place
    always_paced: bool = False
    model: str | None = None  # its source in the stability model


_KERNEL_ONLY = "bic cdg highspeed htcp hybla illinois lp nv scalable vegas veno westwood yeah"

STOCK_TCP = {
    PLAIN: StockTcp("TcpLinuxReno", model="reno"),
    BASELINE: StockTcp("TcpCubic"),
    "bbr": StockTcp("TcpBbr", always_paced=True),
    "dctcp": StockTcp("TcpDctcp", ecn=True, without_ecn=PLAIN),
    **dict.fromkeys(_KERNEL_ONLY.split(), StockTcp()),
}
