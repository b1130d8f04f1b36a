"""How a port's rate is divided between RD's classes, with the controller stepping as it would."""

import time

from frames import ether, ipv4, udp
from p4price.telemetry import read_classes
from p4price_lab.ptfkit import NOT_ECT, PipelineTest

PACKETS_PER_S = 600
STEP_S, SETTLE_S, MEASURE_S = 0.05, 0.7, 0.5
CLASS_R, CLASS_D = 0, 4


class SharingTest(PipelineTest):
    def offer(self, size, *dscps):
        """Sends one flow in each class, above the port's rate. Gives the part that each got."""
        queue = {"service": "rd", "k": 2, "d": "50ms", "update": "100ms"}
        bytes_per_s = PACKETS_PER_S * size
        port = {"rate": f"{8 * bytes_per_s}bit/s", "buffer": "100ms", "queue": queue}
        controller = self.configure({2: port}, wires=[[1, 2]])
        frames = [bytes(ether() / ipv4(NOT_ECT, dscp) / udp()).ljust(size, b"\0") for dscp in dscps]
        self.run_for(SETTLE_S, controller, frames)
        start, before = time.monotonic(), self.classes()
        self.run_for(MEASURE_S, controller, frames)
        after, end = self.classes(), time.monotonic()
        capacity = bytes_per_s * (end - start)
        while self.receive(0.05):
            pass
        return [
            (late - early).sent_bytes / capacity for late, early in zip(after, before, strict=True)
        ]

    def run_for(self, seconds, controller, frames):
        start = stepped = time.monotonic()
        sent = 0
        while (now := time.monotonic()) < start + seconds:
            due = int((now - start) * PACKETS_PER_S * 1.3)
            self.send(1, frames * (due - sent))
            sent = due
            if now - stepped >= STEP_S:
                controller.step(stepped := now)
            time.sleep(0.002)

    def classes(self):
        return read_classes(self.switch, [2], 0, divided=[2])[2]


# Apart, since on BMv2 a loan between the classes takes over a second to change hands.
class LoneClassGetsThePortsRate(SharingTest):
    def runTest(self):
        rate, delay = self.offer(1500, CLASS_D)
        self.assertEqual(rate, 0)
        self.assertTrue(0.9 < delay <= 1.01, delay)


class ClassesShareThePortsRate(SharingTest):
    def runTest(self):
        for size in (1500, 100):
            rate, delay = self.offer(size, CLASS_R, CLASS_D)
            self.assertAlmostEqual(rate / delay, 2, delta=0.2, msg=f"{size} bytes")
            self.assertLessEqual(rate + delay, 1.01, f"{size} bytes")  # a packet each is 0.7%
            self.assertGreater(rate + delay, 0.9, f"{size} bytes")
