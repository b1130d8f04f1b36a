"""The entries of p4src/v1model/forwarding.p4 for a switch's wires and routes."""

from collections.abc import Iterator
from ipaddress import IPv4Network, IPv6Network

from p4price.settings import SwitchSettings
from p4price.switch import Entry, Prefix

FORWARDING_TABLES = ("source_macs", "wires", "ipv4_routes", "ipv6_routes")


def forwarding_entries(settings: SwitchSettings) -> Iterator[Entry]:
    for number, port in settings.ports.items():
        if port.mac is not None:
            yield Entry("source_macs", (number,), "set_source_mac", (port.mac,))
    for one, other in settings.wires:
        yield Entry("wires", (one,), "forward", (other,))
        yield Entry("wires", (other,), "forward", (one,))
    for route in settings.routes:
        table = f"ipv{route.prefix.version}_routes"
        match = (Prefix(int(route.prefix.network_address), route.prefix.prefixlen),)
        if route.next_hop is None:
            yield Entry(table, match, "forward", (route.port,))
        else:
            yield Entry(table, match, "forward_via", (route.port, route.next_hop))


def describe_entry(entry: Entry) -> str:
    (key,), (egress, *_) = entry.match, entry.params or (None,)
    if isinstance(key, Prefix):
        network = IPv4Network if entry.table == "ipv4_routes" else IPv6Network
        port = "" if egress is None else f" by port {egress}"
        return f"the route to {network(tuple(key), strict=False)}{port}"
    if entry.table == "wires":
        return f"the wire from port {key} to {egress}"
    return f"the source address of port {key}"
