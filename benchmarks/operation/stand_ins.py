"""P4Runtime servers that cost next to nothing, so that many fit beside the controller under test.

They take every write unread. Their counters show full ports whose queues drift about the target,
so that the tuner has something to write at every step.
"""

import json
import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

import grpc

from p4price.pipeline import load_pipeline
from p4price.proto import p4runtime_pb2 as p4rt
from p4price.switch import Count
from p4price.targets.p4runtime.schema import Schema
from p4price.telemetry import PRICE_UNITS, TALLY_STRIDE, WAIT_UNITS_US, queue_id

RATE = 1e9
TARGET = 0.002
_FRAME_BYTES = 1514
_DRIFT, _DRIFT_SECONDS = 0.2, 20
_EXCESS = 1.02  # of load and of delay, which keeps the tuned price off its floor
_PRICE = 0.1
_WORKERS = 48  # each open stream keeps one


def totals(seconds: float) -> dict[tuple[str, int], Count]:
    """What each port has counted, by counter and digit."""
    packets = _EXCESS * RATE / 8 / _FRAME_BYTES * seconds
    pace = 2 * math.pi / _DRIFT_SECONDS
    mean_drift = _DRIFT * (1 - math.cos(pace * seconds)) / (pace * seconds)
    wait_us = packets * TARGET * 1e6 * (_EXCESS + mean_drift)
    amounts = {
        ("sent", 0): packets,
        ("markable", 0): packets,
        ("marked", 0): packets * _PRICE,
        ("wait.tally", 0): wait_us / 2 / WAIT_UNITS_US[0],
        ("wait.tally", 1): wait_us / 2 / WAIT_UNITS_US[1],
        ("price.tally", 0): packets * _PRICE / PRICE_UNITS[0],
    }
    return {key: Count(int(n), int(n) * _FRAME_BYTES) for key, n in amounts.items()}


class StandIns:
    """Any number of switches at one address, told apart by their device ids."""

    def __init__(self, ports: int) -> None:
        self._ports = ports
        counters = Schema(load_pipeline().p4info_path.read_text()).p4info.counters
        self._names = {counter.preamble.id: counter.preamble.name for counter in counters}
        self._began = time.monotonic()
        self._cookies: dict[int, Any] = {}
        self._plan = cache(self._make_plan)

    def handlers(self) -> list[Any]:
        unary = grpc.unary_unary_rpc_method_handler
        runtime = {
            "Capabilities": unary(lambda *_: b""),
            "Write": unary(lambda *_: b""),
            "Read": grpc.unary_stream_rpc_method_handler(self._read),
            "StreamChannel": grpc.stream_stream_rpc_method_handler(_elect),
            "SetForwardingPipelineConfig": unary(self._set_config),
            "GetForwardingPipelineConfig": unary(self._get_config),
        }
        stats = json.dumps({"ports": dict.fromkeys(range(self._ports))}).encode()
        queues = {"GetStats": unary(lambda *_: stats), "SetPort": unary(lambda *_: b"{}")}
        return [
            grpc.method_handlers_generic_handler("p4.v1.P4Runtime", runtime),
            grpc.method_handlers_generic_handler("p4price.TrafficManager", queues),
        ]

    def _set_config(self, raw: bytes, context: Any) -> bytes:
        request = p4rt.SetForwardingPipelineConfigRequest.FromString(raw)
        self._cookies[request.device_id] = {"cookie": request.config.cookie}
        return b""

    def _get_config(self, raw: bytes, context: Any) -> bytes:
        config = self._cookies.get(
            p4rt.GetForwardingPipelineConfigRequest.FromString(raw).device_id
        )
        return p4rt.GetForwardingPipelineConfigResponse(config=config).SerializeToString()

    def _read(self, raw: bytes, context: Any) -> Iterator[bytes]:
        now, (reply, busy) = totals(time.monotonic() - self._began), self._plan(raw)
        for key, data in busy:
            data.packet_count, data.byte_count = now[key]
        yield reply.SerializeToString()

    def _make_plan(self, raw: bytes) -> tuple[Any, list[tuple[tuple[str, int], Any]]]:
        """A reply with every cell at zero, and its data for each key in `totals`."""
        reply, busy, counted = p4rt.ReadResponse(), [], totals(1)
        for entity in p4rt.ReadRequest.FromString(raw).entities:
            if entity.HasField("counter_entry"):
                cell = reply.entities.add(counter_entry=entity.counter_entry).counter_entry
                cell.data.SetInParent()
                name = self._names[cell.counter_id]
                stride = TALLY_STRIDE if name.endswith(".tally") else 1
                queue, digit = divmod(cell.index.index, stride)
                if queue < queue_id(0, 1) and (name, digit) in counted:
                    busy.append(((name, digit), cell.data))
        return reply, busy


def _elect(requests: Iterator[bytes], context: Any) -> Iterator[bytes]:
    for raw in requests:
        claim = p4rt.StreamMessageRequest.FromString(raw).arbitration
        yield p4rt.StreamMessageResponse(arbitration=claim).SerializeToString()


def run(parent: Connection, ports: int = 8) -> None:
    """Sends the address, and serves until the process is ended."""
    server = grpc.server(ThreadPoolExecutor(_WORKERS), handlers=StandIns(ports).handlers())
    parent.send(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    server.start()
    threading.Event().wait()
