"""Whether a port can carry frames, and what it has dropped, by cause."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cache
from itertools import chain, islice, zip_longest
from operator import mul

from p4price.drops import Counters, read_drops
from p4price.switch import Cell, Count
from p4price.telemetry import OVERFLOW_UNITS, OVERHEAD_UNIT_BYTES, TALLY_STRIDE, queue_id

__all__ = ["Link", "LinkState", "PortHealth"]

# Causes that only the target can tell of, since the pipeline never sees them.
UNSENT_CAUSES = ("over_mtu", "link_down", "send_error")
TARGET_CAUSES = (*UNSENT_CAUSES, "socket", "unusable", "ingress_limit")
_QUEUE_COUNTERS = ("sent", "overhead_units", "dropped", "unheeded", "policed")
_QUEUE_CAUSES = ("buffer", "law", "overload", "deadline", "policed")
_NONE = Count(0, 0)


class LinkState(Enum):
    UP = "up"
    NO_CARRIER = "no_carrier"
    DOWN = "down"
    ABSENT = "absent"
    BRIDGED = "bridged"
    DETACHED = "detached"
    UNKNOWN = "unknown"


_TROUBLES = {
    LinkState.NO_CARRIER: "{interface} is down: it has no carrier; check the cable or the far end",
    LinkState.DOWN: "{interface} is down",
    LinkState.ABSENT: "{interface} does not exist, so the port is down",
    LinkState.BRIDGED: "{interface} is in the bridge or bond {master}; take it out",
    LinkState.DETACHED: "{interface} was made anew, and the port is down until BMv2 is restarted",
}


@dataclass(frozen=True)
class Link:
    """What a target says of one port."""

    state: LinkState = LinkState.UNKNOWN
    interface: str = ""
    master: str = ""
    drops: Mapping[str, int] = field(default_factory=dict)  # of the TARGET_CAUSES that it counts
    unsent_bytes: int = 0

    @property
    def trouble(self) -> str | None:
        interface = f"its interface {self.interface}".strip()
        text = _TROUBLES.get(self.state)
        return text and text.format(interface=interface, master=self.master)


@dataclass(frozen=True)
class PortHealth:
    port: int
    link: Link
    total_drops: Mapping[str, int | None]  # by cause; None where the switch cannot tell
    drops: Mapping[str, int | None]  # the same, over the interval
    departed: Count  # from the pipeline, over the interval
    unsent: Count  # those of them that the interface then refused

    def since(self, earlier: "PortHealth") -> "PortHealth":
        """Of two first readings, whose interval is all time."""
        drops = {
            cause: count and _growth(count, earlier.total_drops.get(cause) or 0)
            for cause, count in self.total_drops.items()
        }
        departed = Count(*map(_growth, self.departed, earlier.departed))
        unsent = Count(*map(_growth, self.unsent, earlier.unsent))
        return replace(self, drops=drops, departed=departed, unsent=unsent)

    @property
    def unsent_shares(self) -> tuple[float, float]:
        """Of the frames that left the pipeline, and of their bytes."""
        if self.link.trouble and self.link.state is not LinkState.BRIDGED and not self.link.drops:
            return (1, 1) if self.departed.packets else (0, 0)  # which BMv2 does not count
        pairs = zip(self.unsent, self.departed, strict=True)
        frames, size = (lost / max(lost, departed, 1) for lost, departed in pairs)
        return frames, 1 if frames == 1 else size


def read_health(
    switch: Counters, links: Mapping[int, Link], queued: Collection[int], *, routes: bool = True
) -> dict[int, PortHealth]:
    """Totals. Only the `queued` ports have queues that can be read, and our pipeline `routes`."""
    routing = read_drops(switch, links) if routes else {}
    has_deadline = switch.has_counter("expired")
    cells = {port: _port_cells(port, has_deadline) for port in queued}
    counts = iter(switch.read_counters([*chain.from_iterable(cells.values())]))
    queues = {port: _of_queues(*islice(counts, len(own))) for port, own in cells.items()}
    found = {}
    for port, link in links.items():
        departed, in_queues = queues.get(port, (_NONE, dict.fromkeys(_QUEUE_CAUSES)))
        drops = {
            **in_queues,
            **({} if has_deadline else {"deadline": None}),
            **routing.get(port, {}),
            **{cause: link.drops.get(cause) for cause in TARGET_CAUSES},
        }
        unsent = Count(sum(link.drops.get(cause, 0) for cause in UNSENT_CAUSES), link.unsent_bytes)
        found[port] = PortHealth(port, link, drops, drops, departed, unsent)
    return found


@cache  # every port is read every second
def _port_cells(port: int, has_deadline: bool) -> tuple[Cell, ...]:
    """Each counter for both queues, in turn, and then class D's `expired`."""
    queues = queue_id(port, 0), queue_id(port, 1)
    return (
        *(Cell(name, queue) for name in _QUEUE_COUNTERS for queue in queues),
        *(
            Cell("overflow.tally", queue * TALLY_STRIDE + digit)
            for digit in range(len(OVERFLOW_UNITS))
            for queue in queues
        ),
        *[Cell("expired", queues[1])] * has_deadline,
    )


def _of_queues(*counts: Count) -> tuple[Count, Mapping[str, int | None]]:
    """From the counts of `_port_cells`."""
    pairs = zip_longest(counts[::2], counts[1::2], fillvalue=_NONE)
    sent, overhead, dropped, overload, policed, *rest = (a.packets + b.packets for a, b in pairs)
    buffer = sum(map(mul, OVERFLOW_UNITS, rest))
    deadline = sum(rest[len(OVERFLOW_UNITS) :])
    size = counts[0].bytes + counts[1].bytes + overhead * OVERHEAD_UNIT_BYTES
    drops = buffer, max(dropped - overload - deadline, 0), overload, deadline, policed
    return Count(sent, size), dict(zip(_QUEUE_CAUSES, drops, strict=True))


def _growth(now: int, earlier: int) -> int:
    """A count that has gone back was zeroed, or was read while it moved."""
    return max(now - earlier, 0)
