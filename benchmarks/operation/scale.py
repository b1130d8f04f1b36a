"""The CPU and memory of one controller over many switches. Exits 1 if a figure misses its limit.

The switches are stand-ins in a second process, whose CPU is not counted.
"""

import argparse
import math
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from unittest import mock
from urllib.parse import urlsplit

import stand_ins
from prometheus_client.parser import text_string_to_metric_families

from p4price.service import Controller, Role
from p4price.settings import Network
from p4price.switch import Update
from p4price.targets.p4runtime.client import Client

SWITCHES, PORTS = 32, 8
INTERVAL = 0.2
SCRAPE_EVERY = 15
PORT = {"rate": stand_ins.RATE, "queue": {"law": "sbrm", "target": stand_ins.TARGET}}
LEAST_PACE = 0.95
MOST_GROWTH = 0.02  # of the memory, between the first minute's end and the last
MOST_RATIO = 0.5  # of the CPU that commit 250b078 takes
# Run in a checkout's own copy of this folder, whose stand-ins know that checkout's counters.
_ONE_RUN = """
import multiprocessing, scale, stand_ins
context = multiprocessing.get_context("spawn")
link, far_end = context.Pipe()
context.Process(target=stand_ins.run, args=(far_end,), daemon=True).start()
print(scale.measure(link.recv(), scale.SWITCHES, scale.PORTS, scale.SCRAPE_EVERY).cores)
"""


class Cost(NamedTuple):
    cores: float  # to step every switch once in INTERVAL
    pace: float  # the share of those steps that were made
    rewritten: float  # the share of ports that a step wrote to
    memory: list[float]  # in MB, at each scrape


def network(address: str, count: int, ports: int) -> Network:
    wires = [[number, number + 1] for number in range(0, ports, 2)]
    switch = {"address": address, "wires": wires, "ports": dict.fromkeys(range(ports), PORT)}
    switches = {f"s{number}": switch | {"device_id": number} for number in range(1, count + 1)}
    return Network.model_validate({"switches": switches})


def scrape(url: str) -> bytes:
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", "/metrics")
    page = connection.getresponse().read()
    connection.close()
    return page


def total(page: bytes, name: str) -> float:
    lines = "\n".join(line for line in page.decode().splitlines() if line.startswith(name))
    return sum(s.value for family in text_string_to_metric_families(lines) for s in family.samples)


def measure(address: str, count: int, ports: int, seconds: float) -> Cost:
    written, write = [0], Client.write

    def counting(client: Client, updates: Sequence[Update]) -> None:
        written[0] += len(updates)
        write(client, updates)

    settings = network(address, count, ports)
    with (
        mock.patch.object(Client, "write", counting),
        Controller(settings, standby=True, interval=INTERVAL, metrics="127.0.0.1:0") as controller,
    ):
        while set(controller.roles().values()) != {Role.PRIMARY}:
            time.sleep(0.1)
        time.sleep(3)
        url = controller.metrics_url or ""
        page, memory, written[0] = scrape(url), [], 0
        steps = total(page, "p4price_switch_steps_total")
        began, cpu = time.monotonic(), time.process_time()
        for _ in range(math.ceil(seconds / SCRAPE_EVERY)):
            time.sleep(SCRAPE_EVERY)
            page = scrape(url)
            memory.append(total(page, "process_resident_memory_bytes") / 1e6)
        cpu, elapsed = time.process_time() - cpu, time.monotonic() - began
        steps = total(page, "p4price_switch_steps_total") - steps
    due = count / INTERVAL
    return Cost(cpu / steps * due, steps / elapsed / due, written[0] / steps / ports, memory)


@cache
def serve(ports: int) -> str:
    """Starts switches of that many ports, and returns their address."""
    context = multiprocessing.get_context("spawn")
    link, far_end = context.Pipe()
    context.Process(target=stand_ins.run, args=(far_end, ports), daemon=True).start()
    return str(link.recv())


def cores_of(checkout: Path) -> float:
    command = [checkout / ".venv/bin/python", "-c", _ONE_RUN]
    return float(subprocess.check_output(command, cwd=checkout / "benchmarks/operation"))


def compare(other: Path, rounds: int) -> bool:
    """The two take turns, so that a change in the machine's load falls on both."""
    ratios = []
    for _ in range(rounds):
        theirs, ours = cores_of(other), cores_of(Path(__file__).resolve().parents[2])
        ratios.append(ours / theirs)
        print(f"{ours:.3f} cores here, {theirs:.3f} in {other}", flush=True)
    ratio = statistics.median(ratios)
    print(f"{ratio:.2f} of the CPU:", "no limit missed" if ratio <= MOST_RATIO else "MISS")
    return ratio <= MOST_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/operation/scale.py", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="for the 32 switches")
    parser.add_argument(
        "--against", type=Path, metavar="CHECKOUT", help="only compare CPU with that checkout's"
    )
    parser.add_argument("--rounds", type=int, default=3, help="of the comparison")
    options = parser.parse_args()
    if other := options.against:
        if not (other / ".venv/bin/python").exists():
            parser.error(f"{other} has no .venv: run `make` there")
        if options.rounds < 1:
            parser.error("--rounds must be at least 1")
        return int(not compare(other.resolve(), options.rounds))

    def case(count: int, ports: int, seconds: float = 2 * SCRAPE_EVERY) -> Cost:
        cost = measure(serve(ports), count, ports, seconds)
        print(
            f"{count} × {ports} ports: {cost.cores:.3f} cores, {cost.pace:.1%} of the steps made, "
            f"{cost.rewritten:.0%} of the ports rewritten at each",
            flush=True,
        )
        return cost

    one, wide = case(1, PORTS), case(1, 10 * PORTS)
    three, thirty = case(3, PORTS), case(30, PORTS)
    full = case(SWITCHES, PORTS, 60 * options.minutes)
    each_minute = full.memory[3::4] or full.memory
    by_switches, by_ports = thirty.cores / three.cores, wide.cores / one.cores
    print("memory at each minute's end, MB:", *(f"{size:.1f}" for size in each_minute))
    print(f"ten times the switches: {by_switches:.1f} times the CPU")
    print(f"ten times the ports on one switch: {by_ports:.1f} times the CPU")
    is_flat = max(each_minute) <= (1 + MOST_GROWTH) * each_minute[0]
    is_met = full.cores < 1 and is_flat and max(by_switches, by_ports) <= 12
    if min(cost.pace for cost in (one, wide, three, thirty, full)) < LEAST_PACE:
        print("steps were missed: the controller was too slow, or the machine too busy")
        is_met = False
    print("no limit missed" if is_met else "MISS")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
