"""The laws with state, against their floating-point models over bursts and idle spells.

The port is slow, so that a millisecond of jitter is a small part of a packet.
"""

import math
import time

import models
from frames import full_size, with_price
from p4price.laws import make_law
from p4price.settings import Port
from p4price_lab.ptfkit import (
    ECT0,
    ECT1,
    FULL_FRAME,
    PipelineTest,
    datagram,
    is_marked,
    port_at,
    price_in,
)

RATE = 200
LONGEST_SEND = 1 / RATE  # a packet that took longer to send has no known time of arrival


class TraceTest(PipelineTest):
    def replay(self, queue, spells, frame=None, buffer=1000, rate=RATE):
        """Returns the trace as it was really sent, and what came out by its place in that."""
        self.configure({2: port_at(rate, queue | {"classic": "same"}, buffer)}, wires=[[1, 2]])
        head = (frame or full_size())[:-2]
        trace, self.undated = [], set()
        for number, (due, _) in enumerate(models.bursts(rate, *spells, start=time.monotonic())):
            time.sleep(max(due - time.monotonic(), 0))
            trace.append((time.monotonic(), 1))
            self.send(1, [head + number.to_bytes(2, "big")])
            if time.monotonic() - trace[-1][0] > LONGEST_SEND:
                self.undated.add(number)
        outputs = {}
        while output := self.receive(0.2):
            outputs[int.from_bytes(output[1][-2:], "big")] = output[1]
        return trace, outputs

    def assert_prices(self, queue, spells, *, buffer=1000, **model):
        frame = with_price(4, size=FULL_FRAME)
        trace, outputs = self.replay({"law": "epf", **queue}, spells, frame, buffer)
        prices = list(models.price_rule(trace, RATE, gamma=queue["gamma"], **model))
        dated = outputs.keys() - self.undated
        self.assertGreater(len(dated), 0.95 * len(outputs), "the machine stalled too often")
        worst = max(abs(price_in(outputs[number]) - prices[number]) for number in dated)
        print(f"worst error {worst / max(prices):.2%} of the peak price")
        self.assertLess(worst, 0.02 * max(prices))
        self.assertEqual(price_in(outputs[len(trace) - 1]), 0, "the idle spell clears the price")
        return trace, outputs


class Pc1FollowsItsModelAndCountsDrops(TraceTest):
    def runTest(self):
        spells = [(0.3, 3), (0.3, 0), (0.3, 4), (0.3, 0.5), (1.8, 0), (0.02, 0.5)]
        queue = {"rule": "pc1", "gamma": 0.01}
        trace, outputs = self.assert_prices(queue, spells, buffer=20, theta=0.85)
        self.assertLess(len(outputs), len(trace) - 200)


class Pc3FollowsItsModel(TraceTest):
    def runTest(self):
        spells = [(0.3, 3), (0.4, 0), (0.3, 2.5), (0.3, 0.5), (2, 0), (0.02, 0.5)]
        law = {"gamma": 0.01, "alpha": 0.002, "b0": 30}
        self.assert_prices({"rule": "pc3", **law}, spells, alpha=0.002, b0=30)


class ATunedPortFollowsItsModelWithNoController(TraceTest):
    def runTest(self):
        # Its level starts at the least, as no other test raises it on this port.
        queue = {"law": "epf", "target": "50ms"}
        held = make_law(2, Port.model_validate(port_at(RATE, queue))).values()
        keys = ("target", "span", "rise", "most_rise", "idle_fall")
        terms = {key: getattr(held, key) for key in keys}
        spells = [(0.3, 3), (1.5, 1), (1.2, 0), (0.2, 2)]
        trace, outputs = self.replay(queue, spells, with_price(4, size=FULL_FRAME))
        limits = {"least": held.least_price, "most": held.most_price}
        prices = list(models.tracking(trace, RATE, **terms, **limits))
        self.assertGreater(max(prices), 200 * held.least_price)
        # The level is an exponential of the waits' integral, so their errors add up.
        for number in (250, 479, len(trace) - 1):
            print(f"price {price_in(outputs[number]):.4g}, and {prices[number]:.4g} in the model")
            self.assertAlmostEqual(price_in(outputs[number]) / prices[number], 1, delta=0.15)


class SbrmAndRemMarkByEachRule(TraceTest):
    def runTest(self):
        for queue, phi, model in [
            ({"law": "sbrm", "rule": "pc1"}, math.e, {"theta": 0.85}),
            ({"law": "rem", "phi": 2, "alpha": 0.001, "b0": 0}, 2, {"alpha": 0.001}),
        ]:
            spells = [(0.5, 0), (0.2, 2), (0.3, 0.8)]
            trace, outputs = self.replay(queue | {"gamma": 0.003}, spells, rate=1000)
            prices = models.price_rule(trace, 1000, gamma=0.003, **model)
            chance = sum(1 - phi**-price for price in prices) / len(trace)
            self.assert_chance(sum(map(is_marked, outputs.values())), len(trace), chance)


class VirtualQueueMarksFromOverflowUntilEmpty(TraceTest):
    def runTest(self):
        spells = [(0.5, 0.8), (1, 0.25)]
        trace, outputs = self.replay({"law": "vq", "theta": 0.5, "limit": 40}, spells)
        wanted = list(models.virtual_queue(trace, RATE, theta=0.5, limit=40))
        marks = [is_marked(outputs[number]) for number in range(len(trace))]
        self.assertEqual((marks[0], marks[75], marks[-1]), (False, True, False))
        self.assertLessEqual(sum(a != b for a, b in zip(marks, wanted, strict=True)), 4)


class VirtualQueueMarksAQuarterBesideClassicTraffic(PipelineTest):
    def runTest(self):
        # The virtual queue drains a packet in 0.5 s, so one episode lasts the whole test.
        queue = {"law": "vq", "theta": 0.01, "limit": 300}
        self.configure({2: port_at(RATE, queue)}, wires=[[1, 2]])
        priced, classic = datagram(ecn=ECT1, size=100), datagram(ecn=ECT0)
        self.exchange(1, [classic] * 32)
        outputs = self.exchange(1, [priced] * 400)[2]
        self.assert_chance(sum(map(is_marked, outputs)), 400, 0.25)


class RedFollowsItsAverage(TraceTest):
    def runTest(self):
        law = {"min_th": 50, "max_th": 150, "max_p": 0.3, "wq": 0.02}
        spells = [(0.1, 2), (0.4, 1), (0.1, 2), (0.4, 1), (0.6, 0), (0.1, 0.9)]
        trace, outputs = self.replay({"law": "red", "spacing": False, **law}, spells, rate=1000)
        chances = list(models.red(trace, 1000, **law))
        for part in (range(200, 600), range(800, 1200), range(1200, len(trace))):
            marks = sum(is_marked(outputs[number]) for number in part)
            self.assert_chance(marks, len(part), sum(chances[n] for n in part) / len(part))


class LoadMarkingFollowsTheLastWindow(TraceTest):
    def runTest(self):
        queue = {"law": "load", "t_avg": "200ms", "rho0": 0.6, "a": 0.71}
        # The buffer holds the burst that follows a stall, and is full within the first busy window.
        trace, outputs = self.replay(queue, [(0.4, 0.4), (0.9, 1.3)], buffer=50, rate=1000)
        marks = {number: is_marked(frame) for number, frame in outputs.items()}
        self.assertFalse(any(marks[number] for number in range(160)))
        # The load of 1.3 is seen only if the dropped packets count.
        settled = [marks[number] for number in marks if trace[number][0] > trace[160][0] + 0.4]
        self.assert_chance(sum(settled), len(settled), 0.71 * (1.3 - 0.6))
