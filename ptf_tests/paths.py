"""Signals that add up along a path: REM's marks, its four bits, and the explicit price.

A frame makes two hops by going through ports 1 and 2, and then through 3 and 4.
"""

import math

from frames import ether, ip_frames, ipv4, ipv6, udp, with_price
from p4price_lab.ptfkit import (
    CE,
    ECT0,
    FULL_FRAME,
    PipelineTest,
    flat_price,
    is_marked,
    price_in,
    traffic_class,
)


class PathTest(PipelineTest):
    def two_hops(self, first, second, frames):
        self.configure({2: first, 4: second}, wires=[[1, 2], [3, 4]])
        return self.exchange(3, self.exchange(1, frames)[2])[4]


class RemMarksWithTheSumOfPrices(PathTest):
    def runTest(self):
        hops = [flat_price("rem", price, phi=1.4) for price in (1, 2)]
        outputs = self.two_hops(*hops, [bytes(ether() / ipv4() / udp())] * 1000)
        self.assert_chance(sum(map(is_marked, outputs)), 1000, 1 - 1.4**-3)


class FourBitRemSetsEachBitByItsOwnBase(PathTest):
    def runTest(self):
        frames = [bytes(ether() / ip(dscp=3) / udp()) for ip in (ipv4, ipv6)] * 250
        for prices in [(5, 15), (400, 1100)]:
            hops = [flat_price("rem4", price, phi=1.06) for price in prices]
            outputs = self.two_hops(*hops, frames)
            for bit, phi in enumerate((1.06, 1.007, 1.001, 1.00015)):
                hits = sum(traffic_class(frame) >> (4 + bit) & 1 for frame in outputs)
                chance = 1 - phi ** -sum(prices)
                if 0.01 < chance < 0.99:
                    self.assert_chance(hits, len(frames), chance)
                else:
                    self.assertAlmostEqual(hits / len(frames), chance, delta=0.02)
            for frame in outputs[:20]:
                ip = ipv4 if frame[14] >> 4 == 4 else ipv6
                self.assertEqual(
                    frame, bytes(ether() / ip(dscp=traffic_class(frame) >> 2 | 3) / udp())
                )


class ExplicitPricesAddUp(PathTest):
    def runTest(self):
        hops = [flat_price("epf", price) for price in (0.35, 20)]
        frames = [with_price(version, 1, FULL_FRAME) for version in (4, 6)]
        for version, frame in zip((4, 6), self.two_hops(*hops, frames), strict=True):
            self.assertAlmostEqual(price_in(frame), 21.35, delta=0.05)
            self.assertEqual(frame, with_price(version, price_in(frame), FULL_FRAME))


class ExplicitPriceSaturates(PathTest):
    def runTest(self):
        hop = flat_price("epf", 40000)
        outputs = self.two_hops(hop, hop, [with_price(4), with_price(6)])
        self.assertEqual(outputs, [with_price(4, 65536), with_price(6, 65536)])


class OnlyThePortsOwnFieldChanges(PipelineTest):
    def runTest(self):
        for law in ("epf", "rem4"):
            self.configure({2: flat_price(law, 100)}, wires=[[1, 2]])
            self.expect(1, ip_frames(ecn=ECT0, dscp=46), {2: ip_frames(ecn=CE, dscp=46)})
        self.configure({2: flat_price("sbrm", 100)}, wires=[[1, 2]])
        frames = {ecn: [with_price(ip, 7, ecn=ecn, dscp=3) for ip in (4, 6)] for ecn in (ECT0, CE)}
        self.expect(1, frames[ECT0], {2: frames[CE]})


class PriceIsReadWithoutRegisters(PipelineTest):
    def runTest(self):
        for price in (math.log(2), 300):
            self.configure({2: flat_price("epf", price)}, wires=[[1, 2]])
            self.exchange(1, [with_price(4)] * 50)
            before = self.reading(2)
            self.exchange(1, [with_price(4)] * 400)
            self.assertAlmostEqual((self.reading(2) - before).mean_price / price, 1, delta=0.02)
