"""Helpers for tests of the lab. The experiments at the end run inside its sandbox."""

import ctypes
import dataclasses
import socket
import struct
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from p4price.connect import connect
from p4price_lab import results, runs
from p4price_lab.plan import Plan
from p4price_lab.runners.extras import Extras
from p4price_lab.runners.mininet import runner, sandbox, traffic
from p4price_lab.runners.mininet.switches import Bmv2, Builtin
from p4price_lab.scenario import parse_scenario

SWITCHES = {"builtin": Builtin, "bmv2": Bmv2}
BOTH_TARGETS = ["builtin", pytest.param("bmv2", marks=pytest.mark.bmv2)]
CLONE_NEWNET = 0x40000000
STALL_LIMITS = {"cpu_steal": 0.05, "late_frames": 0.02}
MOST_REPEATS = 2


def run_without_stalls(scenario, target):
    """A stalled run measures the machine. It is set aside unseen, whether it would pass or fail."""
    for _ in range(MOST_REPEATS):
        recording = runs.run_scenario(scenario, target)
        health = {name: recording.environment.get(name, 0) for name in STALL_LIMITS}
        if all(health[name] <= limit for name, limit in STALL_LIMITS.items()):
            return recording
        warnings.warn(f"the machine stalled, so the run is repeated: {health}", stacklevel=3)
    return runs.run_scenario(scenario, target)


class Outcome:
    """Runs a scenario, and looks up its figures by name."""

    def __init__(self, text, target="builtin", overrides=None):
        self.scenario = parse_scenario(text, "test.yaml", overrides)
        self.recording = run_without_stalls(self.scenario, target)
        self.summary = results.summarise(self.scenario, self.recording)

    def flow(self, name):
        return next(flow for flow in self.summary["flows"] if flow["name"] == name)

    def trace(self, name):
        return next(trace for trace in self.recording.flows if trace.name == name)

    def link(self, source, destination):
        ends = (source, destination)
        return next(link for link in self.summary["links"] if (link["from"], link["to"]) == ends)


def in_sandbox(function, *arguments):
    """Returns `function(*arguments, progress)`, for a function of this module."""
    return sandbox.call(partial(function, *arguments), lambda _: None)


def on_live_network(text, target, experiment):
    """Returns `experiment(network)`, called once the switches forward. No agent runs."""
    SWITCHES[target].build()
    return in_sandbox(_with_network, parse_scenario(text, "test.yaml"), target, experiment)


def _with_network(scenario, target_name, experiment, _progress):
    target = SWITCHES[target_name](Plan(scenario, 1))
    target.start()
    with ExitStack() as stack:
        for name, settings in target.settings.items():
            stack.enter_context(connect(settings, name))
        return experiment(target.network)


def socket_on(network, host, kind):
    def create():
        with open(f"/proc/{network.pid(host)}/ns/net") as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0
        return socket.socket(socket.AF_INET6 if network.scenario.ip == 6 else socket.AF_INET, kind)

    with ThreadPoolExecutor(1) as thread:
        sock = thread.submit(create).result()
    sock.settimeout(30)
    return sock


def idle_then_copy(data, network):
    """The frames that the idle network carried, and what arrives of `data` sent from a to b."""
    time.sleep(1.5)  # IPv6 would announce an address within a second
    tables = [f"/proc/{pid}/net/dev" for pid in ("self", network.pid("a"), network.pid("b"))]
    rows = [line.split() for table in tables for line in Path(table).read_text().splitlines()[2:]]
    stray = {row[0]: int(row[10]) for row in rows if row[0] != "lo:"}

    address = (str(network.topology.address("b")), 5001)
    listener, sender = (socket_on(network, host, socket.SOCK_STREAM) for host in "ba")
    listener.bind(address)
    listener.listen()
    sender.connect(address)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(lambda: (sender.sendall(data), sender.close()))
        return stray, listener.accept()[0].makefile("rb").read()


def flood_with_ect(count, interval, network):
    """The ECN field of each full-size ECT(0) packet that arrives, from a to b."""
    address = (str(network.topology.address("b")), 5001)
    receiver, sender = (socket_on(network, host, socket.SOCK_DGRAM) for host in "ba")
    receiver.setsockopt(socket.IPPROTO_IP, socket.IP_RECVTOS, 1)
    receiver.setsockopt(socket.SOL_SOCKET, 33, 8 << 20)  # SO_RCVBUFFORCE
    receiver.bind(address)
    sender.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, 2)
    start = time.monotonic()
    for number in range(count):
        time.sleep(max(0, start + number * interval - time.monotonic()))
        sender.sendto(bytes(1472), address)
    fields = []
    receiver.settimeout(5)
    with suppress(TimeoutError):
        while len(fields) < count:
            fields.append(receiver.recvmsg(1, socket.CMSG_SPACE(1))[1][0][2][0] & 3)
    return fields


def numbered_datagrams(network, count=60_000, interval=50e-6):
    """When each left a, and the number, the kernel's time and the ECN field of those that b got."""
    address = (str(network.topology.address("b")), 5001)
    receiver, sender = (socket_on(network, host, socket.SOCK_DGRAM) for host in "ba")
    receiver.setsockopt(socket.IPPROTO_IP, socket.IP_RECVTOS, 1)
    receiver.setsockopt(socket.SOL_SOCKET, 33, 128 << 20)  # SO_RCVBUFFORCE
    receiver.setsockopt(socket.SOL_SOCKET, 35, 1)  # SO_TIMESTAMPNS
    receiver.bind(address)
    sender.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, 2)
    sent, got, start = np.zeros(count), [], time.monotonic()
    for number in range(count):
        if number % 10 == 0:
            time.sleep(max(0, start + number * interval - time.monotonic()))
        sent[number] = time.time()
        sender.sendto(struct.pack("I", number), address)
    receiver.settimeout(0.2)
    with suppress(TimeoutError):
        while True:
            data, (stamp, tos), *_ = receiver.recvmsg(4, 128)
            seconds, nanoseconds = struct.unpack("ll", stamp[2])
            got.append((*struct.unpack("I", data), seconds + nanoseconds / 1e9, tos[2][0] & 3))
    return sent, [np.array(column) for column in zip(*got, strict=True)]


def record_with_stock_receivers(scenario, priced_tcp, progress):
    """A run whose receivers lack our eBPF, as a foreign peer would."""

    def plan(sources, sinks, *rest):
        return real_plan(sources, [dataclasses.replace(job, sender="reno") for job in sinks], *rest)

    real_plan = traffic.HostPlan
    with mock.patch.object(traffic, "HostPlan", plan):
        return runner.record(Plan(scenario, 1), Builtin, priced_tcp, Extras(), progress)
