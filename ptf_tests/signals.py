"""What a price does to each kind of packet."""

import math

from scapy.layers.inet import ICMP, IPOption_NOP
from scapy.layers.inet6 import (
    ICMPv6EchoRequest,
    ICMPv6MLReport2,
    ICMPv6ND_NS,
    IPv6ExtHdrHopByHop,
)

from frames import ether, full_size, ip_frames, ipv4, ipv6, other_frames, tcp, udp
from p4price_lab.ptfkit import (
    CE,
    ECT0,
    ECT1,
    NOT_ECT,
    TOP_PRICE,
    PipelineTest,
    datagram,
    flat_price,
    is_marked,
    port_at,
    traffic_class,
)

NO_BACKLOG = {"drop_above": "5s"}
BURST_ALLOWED = 32  # large classic frames


class TopPriceMarksEctAndKeepsDscp(PipelineTest):
    def runTest(self):
        self.configure({2: port_at(5000, TOP_PRICE | NO_BACKLOG)}, wires=[[1, 2]])
        for arrives, leaves in [(NOT_ECT, NOT_ECT), (ECT0, CE), (ECT1, CE), (CE, CE)]:
            self.expect(1, ip_frames(ecn=arrives, dscp=46), {2: ip_frames(ecn=leaves, dscp=46)})


class EachPortHasItsOwnLaw(PipelineTest):
    def runTest(self):
        free = {"law": "sbrm", "gamma": 1, "b0": 900}
        ports = {2: port_at(5000, TOP_PRICE), 3: port_at(5000), 4: port_at(500, free, 1000)}
        self.configure(ports, wires=[[1, 2], [3, 4]])
        for ecn in (ECT0, CE):
            frames = ip_frames(ecn=ecn)
            self.expect(1, frames, {2: ip_frames(ecn=CE)})
            for source, destination in [(2, 1), (3, 4), (4, 3)]:
                self.expect(source, frames, {destination: frames})


class BacklogTest(PipelineTest):
    def behind_a_backlog(self, queue, frames):
        """What comes out of `frames` when each must wait for 0.3 s of other packets."""
        self.configure({2: port_at(25, queue | {"drop_above": "1ms"}, 100)}, wires=[[1, 2]])
        plug = [full_size()] * 8
        assert len(plug + frames) <= 25, "exchange would let the queue drain"
        return self.exchange(1, plug + frames)[2][len(plug) :]


class OtherFramesAreNeverAltered(BacklogTest):
    def runTest(self):
        self.assertEqual(self.behind_a_backlog(TOP_PRICE, other_frames()), other_frames())


class NotEctIsDroppedOnlyWhereThatHelps(BacklogTest):
    def runTest(self):
        four, six = ipv4(NOT_ECT), ipv6(NOT_ECT)
        spared = [
            four / tcp("S", b""),
            four / tcp("SA"),
            four / tcp("A", b""),
            ipv4(NOT_ECT, options=[IPOption_NOP()] * 8) / tcp("A", b""),
            six / tcp("S", b""),
            six / IPv6ExtHdrHopByHop() / tcp("A", b""),
            six / ICMPv6ND_NS(tgt="2001:db8::2"),
            six / IPv6ExtHdrHopByHop() / ICMPv6MLReport2(),
            six / IPv6ExtHdrHopByHop(nh=103) / bytes(8),
            ipv4(NOT_ECT, proto=2) / bytes(8),
            ipv4(NOT_ECT, dscp=48) / tcp(),
            ipv6(NOT_ECT, dscp=56) / udp(),
        ]
        dropped = [
            four / tcp(),
            four / ICMP(),
            six / tcp(),
            six / ICMPv6EchoRequest(),
            ipv4(NOT_ECT, frag=1) / tcp("S"),  # a later fragment whose data looks like a SYN
        ]
        spared, dropped = ([bytes(ether() / ip) for ip in kind] for kind in (spared, dropped))
        before = self.reading(2)
        self.assertEqual(self.behind_a_backlog(TOP_PRICE, dropped + spared), spared)
        self.assertEqual((self.reading(2) - before).dropped, len(dropped))


class NotEctCanBeLetThrough(PipelineTest):
    def runTest(self):
        self.configure({2: port_at(100, TOP_PRICE | {"not_ect": "pass"})}, wires=[[1, 2]])
        frames = [full_size(NOT_ECT)] * 25
        self.expect(1, frames, {2: frames})


class NotEctDropsAtTheSquareOfTheMarkRate(PipelineTest):
    def runTest(self):
        self.configure({2: flat_price("sbrm", math.log(2), drop_above="1us")}, wires=[[1, 2]])
        before = self.reading(2)
        self.exchange(1, [full_size(), full_size(NOT_ECT)] * 1000)
        change = self.reading(2) - before
        self.assertEqual(change.markable, 1000)
        self.assert_chance(change.marked, 1000, 0.5)
        self.assert_chance(change.dropped, 1000, 0.25)


class ClassicTrafficGetsTheCoupledSignal(PipelineTest):
    def runTest(self):
        # A mark rate of 0.6, coupled by 1.22 / (0.1 s * 20 marks/s), is 0.135 for classic flows.
        coupled = {"classic": "coupled", "classic_rtt": "100ms", "drop_above": "1us"}
        self.configure({2: flat_price("sbrm", -math.log(0.4), **coupled)}, wires=[[1, 2]])
        for ecn, dscp, chance in [(ECT1, 0, 0.6), (ECT0, 3, 0.6), (ECT0, 4, 0.6), (ECT0, 0, 0.135)]:
            outputs = self.exchange(1, [bytes(ether() / ipv4(ecn, dscp) / udp())] * 400)[2]
            self.assert_chance(sum(map(is_marked, outputs)), 400, chance)
        # Small priced frames keep up the backlog, and add nothing to the allowance.
        self.exchange(1, [full_size(ECT0)] * BURST_ALLOWED)
        outputs = self.exchange(1, [datagram(ecn=ECT1, size=500), full_size(NOT_ECT)] * 400)[2]
        self.assert_chance(800 - len(outputs), 400, 0.135)


class LightClassicTrafficIsNeverDropped(PipelineTest):
    def runTest(self):
        coupled = TOP_PRICE | {"classic": "coupled", "drop_above": "1us"}
        self.configure({2: port_at(5000, coupled)}, wires=[[1, 2]])
        self.exchange(1, [full_size(ECT1)] * 1024)  # pays off what earlier tests owe
        call, bulk = datagram(size=214), full_size(NOT_ECT)
        self.assertEqual(self.exchange(1, [full_size(ECT1), call] * 100)[2].count(call), 100)
        # A frame that finds the queue empty is never dropped. So the port is far slower than the
        # sender, and each burst starts with its priced frames.
        self.configure({2: port_at(400, coupled)}, wires=[[1, 2]])
        bursts = [self.exchange(1, [full_size(ECT1)] * 10 + [bulk] * 10)[2] for _ in range(64)]
        passed = sum(burst.count(bulk) for burst in bursts)
        self.assertAlmostEqual(passed, BURST_ALLOWED + 640 / 16, delta=4)


class FourBitsReachTcpAsMarksToo(PipelineTest):
    def runTest(self):
        self.configure({2: flat_price("rem4", 30, phi=1.06e6)}, wires=[[1, 2]])
        for ip in (ipv4, ipv6):
            sent = [bytes(ether() / ip(ECT0, 3) / transport) for transport in (tcp(), udp())]
            as_tcp, as_udp = self.exchange(1, sent)[2]
            self.assertEqual(as_tcp, bytes(ether() / ip(CE, traffic_class(as_tcp) >> 2) / tcp()))
            self.assertEqual([traffic_class(f) & 0x13 for f in (as_tcp, as_udp)], [0x13, 0x12])
