"""Outages, late packets, pauses and a smaller MTU, which Linux leaves to our algorithm."""

import heapq
import os
import struct
import time

import pytest

from support.kernel_tcp import priced, tcp_info, transfer, unacknowledged, window
from support.marking_path import MarkingPath

pytestmark = pytest.mark.root

RTT = 0.02
PACKET = 1448


@pytest.fixture
def path():
    with MarkingPath(RTT, {"tcp_ecn": 2}) as made:
        yield made


def steady(tcp, packets):
    """A gain so small that only a loss moves its window much."""
    return priced(tcp, published=True, k=0.001, initial_window=packets, slow_start=False)


def hold_back(path, flow, number, seconds):
    """One data packet comes late, or never."""

    def loses(packet, outbound):
        if not (outbound and packet.has_data and flow.packets == number and not flow.drops):
            return False
        flow.drops = 1
        if seconds:
            heapq.heappush(path.line, (time.monotonic() + seconds, path.far.tun, packet.raw))
        return True

    flow.loses = loses


def retransmissions(flow):
    return tcp_info(flow.sender, 100)


def test_a_late_packet_does_not_end_slow_start(tcp, path):
    flow = path.connect(priced(tcp), tcp.make_listener)
    hold_back(path, flow, 12, RTT / 2 + 0.03)
    transfer(path, 600 * PACKET)
    assert retransmissions(flow) and window(flow.sender) > 100


def test_reordering_is_undone_while_marks_flow(tcp, path):
    """The first is heard before its repair, and the second after."""
    flows = [path.connect(steady(tcp, 30), tcp.make_listener, p=0.3) for _ in range(3)]
    for flow, late in zip(flows, (0.018, 0.06, None), strict=True):
        hold_back(path, flow, 50, late and RTT / 2 + late)
    transfer(path, 300 * PACKET)
    assert all(map(retransmissions, flows))
    assert [window(flow.sender) for flow in flows] == [30, 30, 15]


def test_a_loss_is_repaired_at_once_and_sending_goes_on(tcp, path):
    """RFC 6937. A window that was halved at once would send nothing for twenty ACKs."""
    flow = path.connect(steady(tcp, 40), tcp.make_listener)
    hold_back(path, flow, 100, None)
    flights = []

    def note(packet, outbound):
        if outbound and retransmissions(flow) and not flights:
            flights.append(window(flow.sender))

    flow.on_packet = note
    transfer(path, 300 * PACKET)
    assert flights[0] > 23 and window(flow.sender) == 20


def test_flows_are_back_soon_after_an_outage(tcp, path):
    flows = [path.connect(priced(tcp, marks_per_second=60), tcp.make_listener, p=0.1) for _ in "12"]
    path.run(0.3)
    held = []
    flows[0].loses = lambda packet, outbound: True
    # The second one's packets wait the outage out, so that they time it.
    flows[1].loses = lambda packet, outbound: not held.append((packet.raw, outbound))
    path.run(1.2)
    for flow in flows:
        flow.loses = None
    for raw, outbound in held:
        os.write((path.far if outbound else path.near).tun, raw)
    before = [flow.packets for flow in flows]
    path.run(1.5)  # the third retransmission is due 0.4 s into this
    for flow, earlier in zip(flows, before, strict=True):
        assert flow.packets - earlier > 0.5 * 60 * 0.9 / 0.1


def test_a_timeout_that_is_undone_leaves_room_for_a_new_packet(tcp, path):
    """Five packets arrive, marked, as an outage begins. Linux takes their ACK for a false alarm."""
    sender = priced(
        tcp, published=True, k=1, marks_per_second=1, initial_window=40, slow_start=False
    )
    flow = path.connect(sender, tcp.make_listener)
    path.run(0.3)
    last, flow.p, flow.draws = flow.packets + 5, 1.0, []
    flow.loses = lambda packet, outbound: not outbound or flow.packets >= last
    path.run(1.2)
    acks, flow.p, flow.draws, flow.loses = [], 0.0, [], None
    flow.on_packet = lambda packet, outbound: outbound or acks.append(flow.packets)
    path.run_until(lambda: acks)
    path.run(3 * RTT)
    assert flow.packets > acks[0]


def test_an_idle_connection_restarts_without_a_burst(tcp, path):
    flow = path.connect(priced(tcp), tcp.make_listener)
    transfer(path, 150 * PACKET)
    assert window(flow.sender) > 60
    path.run(1.1)
    flow.sent += flow.sender.send(bytes(50 * PACKET))
    assert window(flow.sender) == 10 >= unacknowledged(flow.sender)
    transfer(path, 400 * PACKET)
    assert window(flow.sender) > 60


def test_a_smaller_mtu_keeps_the_window(tcp, path):
    def too_big(packet, outbound):
        if len(packet.raw) <= 1400:
            return False
        icmp = bytearray(struct.pack("!BBHHH", 3, 4, 0, 0, 1400) + packet.raw[:28])
        struct.pack_into("!H", icmp, 2, -sum(struct.unpack("!18H", icmp)) % 0xFFFF)
        ip = bytearray(struct.pack("!BBHIBBH", 0x45, 0, 56, 0, 64, 1, 0))
        ip += packet.raw[16:20] + packet.raw[12:16]
        struct.pack_into("!H", ip, 10, -sum(struct.unpack("!10H", ip)) % 0xFFFF)
        heapq.heappush(path.line, (time.monotonic() + RTT / 2, path.near.tun, ip + icmp))
        return True

    flow = path.connect(steady(tcp, 30), tcp.make_listener)
    transfer(path, 30 * PACKET)
    flow.loses = too_big
    transfer(path, 130 * PACKET)
    assert retransmissions(flow) and tcp_info(flow.sender, 60) == 1400  # tcpi_pmtu
    assert window(flow.sender) == 30
