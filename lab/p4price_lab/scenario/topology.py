"""The ports, addresses and routes that follow from a scenario's links."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_network

from p4price.settings import Port, Route, SwitchSettings
from p4price_lab.scenario.model.link import Link
from p4price_lab.scenario.model.scenario import ScenarioSettings

_LOCAL_MAC = 0x02 << 40
_HOSTS_PER_OCTET = 250

PortId = tuple[str, int]  # a node, and the number of its port


@dataclass(frozen=True)
class LinkEnd:
    node: str
    port: int  # from 1, in the order of the links
    peer: str
    peer_port: int
    link: Link
    mac: int
    peer_mac: int
    settings: Port

    @property
    def id(self) -> PortId:
        return self.node, self.port

    @property
    def name(self) -> str:
        return f"{self.node} - {self.peer}"


class Topology:
    def __init__(
        self, scenario: ScenarioSettings, settings: Mapping[PortId, Port] | None = None
    ) -> None:
        """`settings` replace those that their ports would take from their links."""
        self.hosts, self.switches, self.links = scenario.hosts, scenario.switches, scenario.links
        self._ip = scenario.ip
        self._hosts = {host: index for index, host in enumerate(scenario.hosts)}
        nodes = {node: n for n, node in enumerate((*scenario.hosts, *scenario.switches), 1)}
        self._ends: dict[str, list[LinkEnd]] = {node: [] for node in nodes}
        self._trunks: dict[str, list[tuple[LinkEnd, int]]] = {s: [] for s in scenario.switches}
        self._trees: dict[str, dict[str, LinkEnd]] = {}
        self._delay_dscps = {dscp for link in scenario.links for dscp in link.queue.class_d_dscps}
        self.ports: list[LinkEnd] = []
        for index, link in enumerate(scenario.links):
            ports = {node: len(self._ends[node]) + 1 for node in link.ends}
            macs = {node: _LOCAL_MAC | nodes[node] << 16 | ports[node] for node in link.ends}
            for node, peer in (link.ends, link.ends[::-1]):
                port = link.port(scenario.mtu, macs[node], on_switch=node in self._trunks)
                port = settings.get((node, ports[node]), port) if settings else port
                end = LinkEnd(
                    node, ports[node], peer, ports[peer], link, macs[node], macs[peer], port
                )
                self.ports.append(end)
                self._ends[node].append(end)
                if node in self._trunks and peer in self._trunks:
                    self._trunks[node].append((end, index))

    def ports_of(self, node: str) -> list[LinkEnd]:
        return list(self._ends[node])

    def rated_ports_of(self, node: str) -> list[LinkEnd]:
        return [end for end in self._ends[node] if end.link.rate]

    def address(self, host: str) -> IPv4Address | IPv6Address:
        """10.0.0.1 and up, all within 10.0.0.0/16; or fd00::1 and up, within fd00::/64."""
        if self._ip == 6:
            return IPv6Address("fd00::1") + self._hosts[host]
        high, low = divmod(self._hosts[host], _HOSTS_PER_OCTET)
        return IPv4Address(f"10.0.{high}.{low + 1}")

    def reaches(self, source: str, destination: str) -> bool:
        return self._way_out(self._ends[source][0].peer, destination) is not None

    def hops(self, source: str, destination: str) -> list[LinkEnd]:
        """The ports that a packet leaves by, from one host to another."""
        hops = [self._ends[source][0]]
        while hops[-1].peer != destination:
            end = self._way_out(hops[-1].peer, destination)
            if end is None:
                raise ValueError(f"no path leads from {source} to {destination}")
            hops.append(end)
        return hops

    def path(self, source: str, destination: str) -> list[str]:
        return [source, *(end.peer for end in self.hops(source, destination))]

    def base_rtt(self, source: str, destination: str) -> float:
        """The links' delay there and back, without queueing or transmission times."""
        return 2 * sum(end.link.delay for end in self.hops(source, destination))

    def switch_settings(self, name: str) -> SwitchSettings:
        routes = [
            Route(prefix=ip_network(self.address(host)), port=end.port, next_hop=end.peer_mac)
            for host in self._hosts
            if (end := self._way_out(name, host))
        ]
        ports = {end.port: end.settings for end in self._ends[name]}
        return SwitchSettings(routes=tuple(routes), ports=ports).guarding(self._delay_dscps)

    def opposite(self, end: LinkEnd) -> LinkEnd:
        return self._ends[end.peer][end.peer_port - 1]

    def _way_out(self, switch: str, host: str) -> LinkEnd | None:
        last = self.opposite(self._ends[host][0])
        if switch == last.node:
            return last
        if last.node not in self._trees:
            self._trees[last.node] = self._tree_towards(last.node)
        return self._trees[last.node].get(switch)

    def _tree_towards(self, root: str) -> dict[str, LinkEnd]:
        """Each switch's port towards `root`, by fewest links and then least delay.

        The last term of the cost has one bit for each link on the path. No two paths can tie
        on it, so the way back is always the way there.
        """
        tree: dict[str, LinkEnd] = {}
        costs = {root: (0, 0, 0)}
        frontier = [(costs[root], root)]
        while frontier:
            (links, delay_ns, bits), switch = heapq.heappop(frontier)
            for end, index in self._trunks[switch]:
                cost = (links + 1, delay_ns + round(end.link.delay * 1e9), bits | 1 << index)
                if end.peer not in costs or cost < costs[end.peer]:
                    costs[end.peer] = cost
                    tree[end.peer] = self.opposite(end)
                    heapq.heappush(frontier, (cost, end.peer))
        return tree
