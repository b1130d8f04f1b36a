"""The simulator's C interface. It mirrors native/api.h."""

from ctypes import (
    CDLL,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_float,
    c_int64,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path

from p4price_hosts.media.native import Plan
from p4price_hosts.view import RawView
from p4price_switch.native import Signatures, load

UNDER_WAY, LOST = -1, -2


class HostSpec(Structure):
    _fields_ = (
        ("address", c_uint8 * 16),
        ("mac", c_uint64),
        ("gateway_mac", c_uint64),
        ("ip_version", c_uint32),
        ("jitter_ns", c_uint32),
    )


class RivalSpec(Structure):
    _fields_ = (
        ("queue_disc", c_char_p),
        ("overflow_reason", c_char_p),
        ("rate_bps", c_double),
        ("frame_bytes", c_uint32),
        ("edge_count", c_uint32),
        ("edges_us", POINTER(c_uint32)),
    )


RIVAL_COUNTS = (
    *("sent_packets", "sent_bytes", "marked", "markable"),
    *("dropped", "overflowed", "wait_us"),
)


class SenderSpec(Structure):
    _fields_ = (
        ("tcp", c_char_p),
        ("law", c_char_p),
        ("segment_bytes", c_uint32),
        ("initial_window", c_uint32),
        ("ecn", c_uint32),
        ("paced", c_uint32),
        ("long_path", c_uint32),
    )


class FlowSpec(Structure):
    _fields_ = (
        ("source", c_uint32),
        ("destination", c_uint32),
        ("start_ns", c_int64),
        ("stop_ns", c_int64),
        ("dscp", c_uint32),
        ("slow_start_bit", c_uint32),
    )


class ExchangeRecord(Structure):
    _fields_ = (("start_ns", c_int64), ("bytes", c_uint64), ("duration_ns", c_int64))


class DatagramCounts(Structure):
    _fields_ = (
        ("lost", c_uint64),
        ("received", c_uint64),
        ("mean_delay_ns", c_double),
        ("p99_delay_ns", c_double),
    )


_FLOW, _SENDER, _U64S = POINTER(FlowSpec), POINTER(SenderSpec), POINTER(c_uint64)
_SIGNATURES: Signatures = {
    "sim_begin": (None, [c_uint64]),
    "sim_run_until": (None, [c_int64]),
    "sim_add_host": (c_uint32, [POINTER(HostSpec)]),
    "sim_add_switch": (c_uint32, [c_void_p]),
    "sim_add_route": (None, [c_uint32, c_uint32, c_uint32]),
    "sim_add_port": (None, [c_uint32, c_uint32, c_uint32, c_uint32, c_int64]),
    "sim_shape": (None, [c_uint32, c_uint32, c_double, c_uint32]),
    "sim_share": (None, [c_uint32, c_uint32, c_void_p, c_uint32]),
    "sim_inspect": (None, [c_uint32, c_uint32]),
    "sim_add_rival": (c_uint32, [c_uint32, c_uint32, POINTER(RivalSpec)]),
    "sim_add_bulk": (None, [_FLOW, _SENDER]),
    "sim_add_web": (None, [_FLOW, _SENDER, POINTER(ExchangeRecord), c_uint64]),
    "sim_add_constant": (None, [_FLOW, c_double, c_uint32, c_int64]),
    "sim_add_media": (None, [_FLOW, POINTER(Plan)]),
    "sim_add_probes": (None, [_FLOW, c_uint32, c_int64, c_uint32]),
    "sim_read_rival": (None, [c_uint32, _U64S]),
    "sim_rival_histogram": (_U64S, [c_uint32]),
    "sim_read_flows": (None, [_U64S, _U64S]),
    "sim_view": (POINTER(RawView), [c_uint32]),
    "sim_exchanges": (POINTER(ExchangeRecord), [c_uint32, _U64S]),
    "sim_read_datagrams": (None, [c_uint32, POINTER(DatagramCounts)]),
    "sim_datagram_delays": (POINTER(c_float), [c_uint32]),
}


def open_simulator(path: Path, seed: int) -> CDLL:
    """A process may do this only once."""
    simulator = load(path, _SIGNATURES)
    simulator.sim_begin(seed % (1 << 64))
    return simulator


def nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)


def queue_bytes(wanted: int) -> int:
    """ns-3 counts a queue's bytes, and a frame on top of them, in 32 bits."""
    return min(wanted, (1 << 32) - (1 << 17))
