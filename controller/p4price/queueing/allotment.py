"""What one port's entries take from the rest of its switch."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from p4price.queueing.flows import FLOW_SLOTS, PAPER_SLOTS, Vectors
from p4price.settings import Port
from p4price.settings.queue import DEFAULT_DELAY_DSCPS
from p4price.switch import Entry

TRUST_TABLE = "untrusted_ports"

LOCAL_POOL = range(3, 64, 4)
MCP_REQUEST = 0x30  # the fairing and this-path bits


class Allotment(NamedTuple):
    vectors: Vectors | None = None  # if it counts flows
    cleared_dscps: int = 0  # if it is untrusted: a mask of the DSCPs that ask for class D

    def trust_entries(self, port: int) -> list[Entry]:
        if not self.cleared_dscps:
            return []
        return [Entry(TRUST_TABLE, (port,), "distrust", (self.cleared_dscps,))]


def dscp_mask(dscps: Iterable[int]) -> int:
    return sum(1 << dscp for dscp in set(dscps))


def allot(
    ports: Mapping[int, Port], masks_hash: bool = False, cleared_dscps: Iterable[int] = ()
) -> dict[int, Allotment]:
    """A switch that masks a flow's hash to pick its slot needs a power of two of them."""
    queues = {number: port.queue for number, port in sorted(ports.items())}
    counting = [number for number, queue in queues.items() if queue.classes or queue.count_flows]
    slots = min(PAPER_SLOTS, FLOW_SLOTS // max(2 * len(counting), 1))
    slots = 1 << slots.bit_length() - 1 if masks_hash else slots
    vectors = {number: Vectors(2 * slots * index, slots) for index, number in enumerate(counting)}
    # The default goes too, for the sake of the switches further on.
    named = (dscp for queue in queues.values() for dscp in queue.class_d_dscps)
    asking = {*DEFAULT_DELAY_DSCPS, *named, *cleared_dscps}
    # Nor may a DSCP turn into one of these as it loses MCP's request.
    cleared = dscp_mask(asking | {dscp for dscp in LOCAL_POOL if dscp & ~MCP_REQUEST in asking})
    return {
        number: Allotment(vectors.get(number), 0 if port.trusted else cleared)
        for number, port in ports.items()
    }
