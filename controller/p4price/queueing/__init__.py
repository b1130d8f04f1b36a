"""The services that share a port between two classes by their numbers of flows.

They follow Podlesny, "Networking Mechanisms for Delay-Sensitive Applications", chapters 4 and 5.
"""

from p4price.queueing.allotment import TRUST_TABLE, Allotment, allot
from p4price.queueing.base import SERVICE_TABLE, Notes, PortService, read_service, read_services
from p4price.queueing.rate_delay import RateDelay, StatelessRateDelay
from p4price.queueing.slow_start import SplitBuffer
from p4price.settings import Port

__all__ = [
    "SERVICE_TABLES",
    "Allotment",
    "Notes",
    "PortService",
    "RateDelay",
    "allot",
    "make_service",
    "read_service",
    "read_services",
]

SERVICE_TABLES = (SERVICE_TABLE, TRUST_TABLE)

_SERVICES: dict[str, type[PortService]] = {
    "fifo": PortService,
    "rd": RateDelay,
    "srd": StatelessRateDelay,
    "tmd": SplitBuffer,
}


def make_service(number: int, port: Port, allotment: Allotment) -> PortService | None:
    """None for a plain FIFO port, which counts no flows."""
    vectors = allotment.vectors
    return _SERVICES[port.queue.service](number, port, vectors) if vectors else None
