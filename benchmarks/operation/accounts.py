"""4,096 tenants on the built-in switch: the controller's cost, and whether its accounts are right.

Every tenant sends, and one floods. The first controller is killed under that traffic, and the
second is measured. Exits 1 if a figure misses its limit.
"""

import json
import multiprocessing
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from ipaddress import IPv4Address
from itertools import cycle, pairwise
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from unittest import mock

from scale import SCRAPE_EVERY, scrape
from traffic import frame

from p4price.connect import watch
from p4price.daemon.bookkeeper import ROUND_SECONDS
from p4price.daemon.journal import Journal
from p4price.service import Controller
from p4price.settings import SwitchSettings
from p4price.settings.tenants import MAX_TENANTS
from p4price.targets.traffic.builtin import BuiltinManager
from p4price.usage import read_usage
from p4price_switch.forwarder import Link, LocalPort
from p4price_switch.server import running_switch

P4PRICE = str(Path(sys.executable).with_name("p4price"))
FRAMES_PER_SECOND = 6000  # half of them the flood's. The port carries 4,128.
MOST_CORES = 0.5
MOST_ERROR = 0.001
_SOURCE = slice(26, 30)


class RoomyPort(LocalPort):
    """The default buffer holds 20 ms of frames, and the thread that counts can stall for longer."""

    def __init__(self) -> None:
        super().__init__()
        self._near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 22)


def address_of(tenant: int) -> IPv4Address:
    return IPv4Address("10.0.0.0") + 256 * tenant


def network_text(address: str) -> str:
    port = {"rate": "50Mbit", "queue": {"law": "sbrm", "target": "5ms"}}
    shared = port | {"queue": port["queue"] | {"share": "tenants"}}
    tenants = {
        f"t{n}": {"weight": 1 + n % 5, "prefixes": [f"{address_of(n)}/24"]}
        for n in range(MAX_TENANTS)
    }
    switch = {"address": address, "wires": [[1, 2]], "ports": {1: port, 2: shared}}
    return json.dumps({"tenants": tenants, "switches": {"s1": switch}})


def run_switch(parent: Connection) -> None:
    """With its hosts, which count what arrives from each source. The parent's word starts and
    stops them."""
    near, far, received = LocalPort(), RoomyPort(), Counter[bytes]()

    def receive() -> None:
        for arrived in far.frames():
            received[arrived[_SOURCE]] += len(arrived)

    frames = [frame(0, str(address_of(n))) for n in range(MAX_TENANTS)]
    turns = cycle(one for own in frames for one in (own, frames[0]))
    with running_switch({1: Link(near), 2: Link(far)}) as address:
        threading.Thread(target=receive, daemon=True).start()
        parent.send(address)
        parent.recv()
        began, sent = time.monotonic(), 0
        while not parent.poll(0.002):
            while sent < (time.monotonic() - began) * FRAMES_PER_SECOND:
                near.send(next(turns))
                sent += 1
        time.sleep(0.5)
        parent.send({f"t{n}": received[address_of(n).packed] for n in range(MAX_TENANTS)})
        threading.Event().wait()


def timed(task: Callable[[], object]) -> float:
    began = time.monotonic()
    task()
    return time.monotonic() - began


def configure_and_kill(network: Path, hosts: Connection) -> None:
    began, command = time.monotonic(), [P4PRICE, "control", str(network), "--metrics", "off"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        line = next(line for line in first.stdout or () if "configured" in line)
        print(f"{line.strip()}, {time.monotonic() - began:.1f} s after the command began")
        hosts.send("start")
        time.sleep(1.5 * ROUND_SECONDS)
        first.kill()


def measure_cores(controller: Controller) -> float:
    times, record = list[float](), Journal.record

    def noting(*arguments: Any) -> None:
        times.append(time.monotonic())
        record(*arguments)

    with mock.patch.object(Journal, "record", noting):
        began, cpu = time.monotonic(), time.process_time()
        time.sleep(SCRAPE_EVERY)
        quiet = len(times)
        scraping = timed(lambda: scrape(controller.metrics_url or ""))
        cores = (time.process_time() - cpu) / (time.monotonic() - began)
        time.sleep(0.3)
    gaps = [1e3 * (later - earlier) for earlier, later in pairwise(times)]
    late = sum(gap > 1.5 * statistics.median(gaps) for gap in gaps[: quiet - 1])
    usual, longest = statistics.median(gaps), max(gaps[: quiet - 1])
    print(f"{cores:.2f} cores. Between steps: median {usual:.0f} ms, at most {longest:.0f} ms")
    print(f"{late} of {quiet - 1} steps were over half an interval late")
    print(
        f"a scrape takes {scraping:.2f} s, with steps up to {max(gaps[quiet - 1 :]):.0f} ms apart"
    )
    return cores


def bytes_refused_by_receiver(address: str) -> int:
    with watch(SwitchSettings(address=address), "s1") as client:
        return int(BuiltinManager(client).stats()["ports"]["2"]["unsent_bytes"])


def main() -> int:
    context = multiprocessing.get_context("spawn")
    hosts, far_end = context.Pipe()
    context.Process(target=run_switch, args=(far_end,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        network = Path(folder, "network.yaml")
        address = hosts.recv()
        network.write_text(network_text(address))
        configure_and_kill(network, hosts)
        began = time.monotonic()
        with Controller(network, metrics="127.0.0.1:0") as controller:
            print(f"the second controller has taken charge in {time.monotonic() - began:.1f} s")
            time.sleep(ROUND_SECONDS)
            cores = measure_cores(controller)
            reweighting = timed(lambda: controller.set_tenant("t7", weight=9))
            removing = timed(lambda: controller.remove_tenant("t8"))
            print(f"a tenant is reweighted in {reweighting:.2f} s, and removed in {removing:.2f} s")
            hosts.send("stop")
            received = hosts.recv()
            time.sleep(2 * ROUND_SECONDS)
        recorded = {row.tenant: row.totals for row in read_usage(network)}
    # What the removed tenant sent afterwards is in the account of `other`.
    received["t8"] -= recorded["other"].sent_bytes if "other" in recorded else 0
    errors = [abs(recorded[name].sent_bytes / size - 1) for name, size in received.items()]
    dropped = sum(totals.dropped for totals in recorded.values())
    print(f"{sum(received.values())} bytes received, and {dropped} frames policed")
    excess = sum(recorded[name].sent_bytes - size for name, size in received.items())
    refused = bytes_refused_by_receiver(address)
    print(f"{excess} more bytes were recorded, and the receiver had no room for {refused}")
    print(f"the largest error of a tenant's recorded bytes is {max(errors):.4%}")
    is_met = cores < MOST_CORES and max(errors) <= MOST_ERROR
    print("no limit missed" if is_met else "MISS")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
