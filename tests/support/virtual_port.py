"""Port 2 of the compiled pipeline in virtual time, with its controller and a model of its queues.

The scheduler is the dissertation's, written from its figures: with both queues occupied, class D
is served while it is owed service.
"""

import ctypes
from collections import deque
from ctypes import c_int32, c_uint32, c_uint64, c_void_p
from typing import NamedTuple

from p4price.control.controller import SwitchController
from p4price.pipeline import load_pipeline
from p4price.settings import SwitchSettings
from p4price_switch.core import Core

FRAME = 1514
_DROP_PORT = 511
_INGRESS = ctypes.CFUNCTYPE(c_uint64, *[c_void_p] * 3, *[c_uint32] * 3, c_uint64)
_ENQUEUE = ctypes.CFUNCTYPE(None, c_void_p, c_uint32, c_uint64)
_EGRESS = ctypes.CFUNCTYPE(c_int32, *[c_void_p] * 3, *[c_uint32] * 2, c_uint64, c_void_p)


def lose_after_ingress(core, frame, length, now_ns=0):
    """A frame of this length passes ingress at port 1, and then finds the buffer full."""
    ingress = _INGRESS(c_void_p.from_address(core.handle + 8).value)
    ingress(core.handle, (c_uint64 * 1024)(), frame, len(frame), length, 1, now_ns)


class Departure(NamedTuple):
    time: float
    wait: float
    queue: int
    frame: bytes


class VirtualPort:
    def __init__(self, rate, queue, arriving=None, **port):
        self.core = Core(load_pipeline().json_path.read_bytes())
        self.rate = rate
        ports = {1: arriving or {}, 2: {"rate": rate, "queue": queue, **port}}
        self.settings = SwitchSettings.model_validate({"wires": [[1, 2]], "ports": ports})
        self.now = 0.0
        self.sent = []
        self.state = None
        self.shapings = 0
        self.loses_all = False  # as a traffic manager may, unseen by the pipeline
        self._queues = (deque(), deque())
        self._alpha = self._credit = self._free_at = self._next_step = 0.0
        self._state_words = c_uint32.from_address(self.core.handle).value // 8 + 1
        pointers = (c_void_p * 3).from_address(self.core.handle + 8)
        self._ingress, self._enqueue, self._egress = (
            kind(pointer)
            for kind, pointer in zip((_INGRESS, _ENQUEUE, _EGRESS), pointers, strict=True)
        )
        self.restart()

    def restart(self):
        """Starts a new controller, and returns how many entries it wrote."""
        self.controller = SwitchController(self.settings, self.core, self)
        return self.controller.configure()

    def shape(self, port, shape):
        self.shapings += port == 2

    def share(self, port, shares):
        self._alpha = shares[1].weight / shares[0].weight
        self._credit = max(self._credit, 0)

    def observe(self, port, packets_per_s, mean_frame_bytes):
        pass

    def observe_queues(self, port, loads):
        pass

    def offer(self, seconds, *streams):
        """Each stream is (frames, sent in turn; how many a second). Returns what left meanwhile."""
        start, first = self.now, len(self.sent)
        arrivals = sorted(
            (start + (index + 0.1 * (order + 1)) / per_second, frames[index % len(frames)])
            for order, (frames, per_second) in enumerate(streams)
            for index in range(round(seconds * per_second))
        )
        for time, frame in arrivals:
            self.run_until(time)
            self.arrive(frame)
        self.run_until(start + seconds)
        return self.sent[first:]

    def arrive(self, frame):
        """Returns whether the pipeline admitted it."""
        state, now = (c_uint64 * self._state_words)(), round(self.now * 1e9)
        verdict = self._ingress(self.core.handle, state, frame, len(frame), len(frame), 1, now)
        port, queue, parsed = verdict & 0xFFFF, verdict >> 16 & 0xFFFF, verdict >> 32
        if port != _DROP_PORT and not self.loses_all:
            self._enqueue(state, 0, now)
            self._queues[queue].append((self.now, state, frame[parsed:]))
            self._free_at = max(self._free_at, self.now)
        return port != _DROP_PORT

    def run_until(self, end):
        while True:
            next_send = self._free_at if any(self._queues) else float("inf")
            if min(next_send, self._next_step) > end:
                break
            self.now = min(next_send, self._next_step)
            if next_send <= self._next_step:
                self._send()
            else:
                self.state = self.controller.step(self.now)[2]
                self._next_step += self.controller.interval
        self.now = end

    def _send(self):
        are_both_busy = all(self._queues)
        queue = int(self._credit >= 0) if are_both_busy else int(bool(self._queues[1]))
        arrived, state, payload = self._queues[queue].popleft()
        headers = ctypes.create_string_buffer(512)
        length = self._egress(self.core.handle, state, None, 0, 0, round(self.now * 1e9), headers)
        if length < 0:
            return
        frame = headers.raw[:length] + payload
        if are_both_busy:
            self._credit += -len(frame) if queue else self._alpha * len(frame)
        else:
            self._credit = max(self._credit - len(frame), 0) if queue else 0
        self.sent.append(Departure(self.now, self.now - arrived, queue, frame))
        self._free_at = self.now + len(frame) * 8 / self.rate
