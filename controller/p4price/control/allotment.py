"""What one port's entries take from the rest of its switch."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from p4price.queueing.dscps import DEFAULT_DELAY_DSCPS, dscp_set
from p4price.queueing.flows import FLOW_SLOTS, PAPER_SLOTS, Vectors
from p4price.queueing.trust import FAIRNESS_REQUEST, LOCAL_POOL, Distrust
from p4price.settings import Port


class Allotment(NamedTuple):
    vectors: Vectors | None  # if it counts flows
    distrust: Distrust | None  # if it is untrusted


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
    # Nor may a DSCP turn into one of these as it loses its request for fairness.
    asking |= {dscp for dscp in LOCAL_POOL if dscp & ~FAIRNESS_REQUEST in asking}
    distrust = Distrust(dscp_set(asking))
    return {
        number: Allotment(vectors.get(number), None if port.trusted else distrust)
        for number, port in ports.items()
    }
