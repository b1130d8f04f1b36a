"""What a port with default settings does to traffic that is not ours, on both architectures."""

import itertools
import math
from functools import cache

import pytest

import frames
from frames import ether, ipv4, ipv6
from p4price.control.controller import SwitchController
from p4price.pipeline import load_pipeline
from p4price.settings import SwitchSettings
from p4price_lab.ptfkit import ECT0, ECT1, NOT_ECT, datagram, is_marked
from p4price_switch.core import Core
from support.tofino import TWIN, TwinSwitch

PACKETS_PER_S, FRAME = 10_000, 1514
# At a wait of 10 ms, these mark 1 - e^-0.2 and all of the priced packets.
BUSY = {"law": "sbrm", "gamma": 0.002}
SATURATED = {"law": "sbrm", "gamma": 1}
PRICED_CHANCE = -math.expm1(-0.2)
# Reno at 25 ms sends 1.22 / (RTT sqrt(p')) packets a second, and a weight of 1 sends 20 / p.
CLASSIC_CHANCE = (1.2247 * PRICED_CHANCE / (0.025 * 20)) ** 2
PORT_NUMBERS = itertools.count(4)


class Queues:
    def shape(self, port, shape): ...
    def share(self, port, shares): ...
    def observe(self, port, packets_per_s, mean_frame_bytes): ...
    def observe_queues(self, port, loads): ...


@cache
def loaded(architecture):
    core = Core((TWIN if architecture == "tofino" else load_pipeline()).json_path.read_bytes())
    if architecture == "tofino":
        switch = TwinSwitch(core)
        controller = SwitchController(SwitchSettings(), switch, switch, encoder=switch.encoder)
    else:
        controller = SwitchController(SwitchSettings(), core, Queues())
    controller.configure()
    return core, controller


class Port:
    """A port that no test has used, on a wire from port 1."""

    def __init__(self, architecture, queue):
        self.core, self.controller = loaded(architecture)
        self.number = next(PORT_NUMBERS)
        ports = {self.number: {"rate": PACKETS_PER_S * FRAME * 8, "queue": queue}}
        settings = {"wires": [[1, self.number]], "ports": ports}
        self.controller.update(SwitchSettings.model_validate(settings))

    def send(self, frame, wait=0.01, at=0.0):
        sent = self.core.process(frame, 1, now_ns=round(at * 1e9), wait_ns=round(wait * 1e9))
        return sent and sent[1]

    def classes(self, now):
        return self.controller.step(now)[self.number].classes


@pytest.fixture(params=["v1model", "tofino"])
def port_with(request):
    return lambda queue: Port(request.param, queue)


def about(tries, chance):
    return pytest.approx(tries * chance, abs=4.5 * math.sqrt(tries * chance * (1 - chance)))


@pytest.mark.parametrize(
    ("ecn", "dscp", "chance"),
    [
        (ECT1, 0, PRICED_CHANCE),
        (ECT0, 3, PRICED_CHANCE),
        (ECT0, 4, PRICED_CHANCE),
        (ECT0, 0, 1.0),
        (ECT0, 46, 1.0),
    ],
)
def test_only_priced_packets_get_the_laws_own_chance(port_with, ecn, dscp, chance):
    port = port_with(BUSY | {"classic_rtt": "5ms"})  # which makes a classic mark certain
    marks = sum(is_marked(port.send(datagram(ecn=ecn, dscp=dscp))) for _ in range(2000))
    assert marks == about(2000, chance)


def test_a_flow_without_ecn_is_dropped_at_the_coupled_chance_below_four_targets(port_with):
    port = port_with({"law": "sbrm", "gamma": 0.2 / 5, "b0": 95})
    assert sum(port.send(datagram()) is None for _ in range(4000)) == about(4000, CLASSIC_CHANCE)


@pytest.mark.parametrize(("size", "priced", "classic"), [(1514, 16, 1), (214, 1, 8)])
def test_light_classic_traffic_is_never_dropped_at_any_price(port_with, size, priced, classic):
    port = port_with(SATURATED)
    for _ in range(1500 // priced):
        assert all(is_marked(port.send(datagram(ecn=ECT1))) for _ in range(priced))
        assert all(port.send(datagram(size=size)) for _ in range(classic))


def test_bulk_keeps_its_allowance_and_leaves_room_for_pings(port_with):
    port = port_with(SATURATED)
    bulk = pings = 0
    for turn in range(3200):
        port.send(datagram(ecn=ECT1))
        bulk += bool(port.send(datagram()))
        pings += turn % 50 == 0 and bool(port.send(datagram(size=98)))
    assert (bulk, pings) == (pytest.approx(32 + 3200 / 16, abs=2), 64)


@pytest.mark.parametrize(("size", "burst"), [(1514, 32), (64, 8192)])
def test_a_flood_has_one_burst_and_priced_acks_buy_it_no_more(port_with, size, burst):
    port = port_with(SATURATED)
    passed = 0
    for _ in range(burst + 300):
        port.send(datagram(ecn=ECT1, size=86))
        passed += bool(port.send(datagram(size=size)))
    assert passed == burst


def test_the_papers_signal_has_no_allowance(port_with):
    assert port_with(SATURATED | {"classic": "same"}).send(datagram(size=98)) is None


@pytest.mark.parametrize(("other", "chance"), [(ECT1, 1.0), (ECT0, 0.25), (NOT_ECT, 0.25)])
def test_a_virtual_queue_spares_priced_flows_beside_classic_ones(port_with, other, chance):
    port = port_with({"law": "vq", "limit": 10})
    marks = []
    for turn in range(2100):  # at twice the port's rate, so that the episode never ends
        at = turn / PACKETS_PER_S
        port.send(datagram(ecn=other), 0, at)
        marks.append(is_marked(port.send(datagram(ecn=ECT1), 0, at)))
    assert sum(marks[100:]) == about(2000, chance)


@pytest.mark.parametrize("dscp", [4, 44, 45, 46], ids=["ours", "VOICE-ADMIT", "NQB", "EF"])
def test_a_call_is_in_class_d(port_with, dscp):
    port = port_with({"service": "rd"})
    port.send(datagram(dscp=dscp, size=214), 0)
    assert [one.reading.sent_packets for one in port.classes(0)] == [0, 1]


@pytest.mark.parametrize("ip", [ipv4, ipv6])
@pytest.mark.parametrize("count_acks", [None, True])
def test_acknowledgements_are_flows_only_on_request(port_with, ip, count_acks):
    port = port_with({"service": "rd", "count_acks": count_acks})
    port.classes(0)
    for number, transport in enumerate(frames.ACKS + frames.NOT_ACKS):
        packet = ether() / ip() / transport
        packet[2].sport = 1024 + number
        port.send(bytes(packet), 0)
    counted = len(frames.NOT_ACKS) + (len(frames.ACKS) if count_acks else 0)
    assert port.classes(0.4)[0].flows == counted
