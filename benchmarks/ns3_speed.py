"""Measures the ns3 target's two speed ratios by CPU time, and exits 1 if one is over its limit.

Each time is that of the whole simulator process, with the controller. Runs alternate, and the
median of the rounds' ratios is taken, so that a machine's changing speed cancels.
"""

import argparse
import resource
import statistics
import sys
from typing import NamedTuple

from p4price_lab.plan import Plan
from p4price_lab.runners.ns3.target import NS3
from p4price_lab.scenario import parse_scenario

PIPELINE_LIMIT = 1.2
FLOWS_LIMIT = 2.0

SCENARIO = """
duration: {seconds}s
warmup: 1s
weight_scale: auto
topology:
  kind: dumbbell
  rate: {mbps}Mbit
  buffer: {buffer}
  queue: {{law: {law}}}
  rtts: 40ms
  hosts_per_rtt: 4
  spread: 20%
flows:
  - {{from: sender*, to: receiver, count: {flows}, sender: {sender}, stagger: 500ms}}
"""


class Case(NamedTuple):
    mbps: int
    seconds: int
    flows: int
    sender: str = "price"
    law: str = "sbrm"
    buffer: str = "20ms"


def against_fifo(case: Case) -> tuple[str, Case, Case, float]:
    label = f"pipeline / FIFO, {case.flows} {case.sender} flows, {case.mbps} Mb/s"
    return label, case, case._replace(law="ns3-fifo"), PIPELINE_LIMIT


def against_a_tenth(case: Case) -> tuple[str, Case, Case, float]:
    label = f"{case.flows} / {case.flows // 10} {case.sender} flows, {case.mbps} Mb/s"
    return label, case, case._replace(flows=case.flows // 10), FLOWS_LIMIT


# Cubic is timed with no law on the port, so that both queues drop the same packets.
COMPARISONS = (
    against_fifo(Case(100, 10, 40, "cubic", "none")),
    against_fifo(Case(100, 60, 40)),
    against_fifo(Case(1000, 10, 40)),
    against_a_tenth(Case(100, 60, 400)),
    against_a_tenth(Case(1000, 10, 400)),
    against_a_tenth(Case(1000, 10, 4000)),
    against_a_tenth(Case(100, 10, 400, "cubic", "none")),
)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(case: Case) -> float:
    scenario = parse_scenario(SCENARIO.format(**case._asdict()), "benchmark")
    before = children_cpu()
    NS3.run(Plan(scenario, 1), progress=lambda _: None)
    return children_cpu() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run the rows whose label holds this text")
    options = parser.parse_args()
    cpu_seconds(Case(1, 2, 1))  # compiles, if need be
    missed = False
    for label, case, reference, limit in COMPARISONS:
        if options.only not in label:
            continue
        times = [(cpu_seconds(case), cpu_seconds(reference)) for _ in range(options.rounds)]
        ratio = statistics.median(ours / theirs for ours, theirs in times)
        ours, theirs = (statistics.median(column) for column in zip(*times, strict=True))
        verdict = "ok" if ratio <= limit else f"over {limit}"
        missed |= ratio > limit
        print(f"{label:44} {ours:6.2f} s {theirs:6.2f} s  ratio {ratio:.2f}  {verdict}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
