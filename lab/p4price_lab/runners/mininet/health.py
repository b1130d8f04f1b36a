"""Judges whether the machine kept up, so that its limits are not taken for the network's."""

import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from p4price.base.processes import Process

_BUSY_LIMIT = 0.9
_OWN_SHARE_LIMIT = 0.5
_SHORTEST_SPELL = 0.5  # seconds; the kernel reports CPU time in steps of 10 ms
_STEAL_LIMIT = 0.05
_LATE_LIMIT = 0.01
_ADVICE = "Lower the rates, stop other programs, or use --target ns3."


@dataclass(frozen=True)
class CpuUse:
    """Totals in seconds. Two readings give the load between them."""

    time: float
    total: float  # these three are summed over the cores that the lab may use
    idle: float
    stolen: float
    threads: dict[tuple[str, str], float]  # by process description and thread id


def read_cpu_use(processes: Sequence[Process]) -> CpuUse:
    tick = 1 / os.sysconf("SC_CLK_TCK")
    cores = {f"cpu{core}" for core in os.sched_getaffinity(0)}
    lines = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    rows = [[int(word) * tick for word in line[1:9]] for line in lines if line[0] in cores]
    threads = {}
    for process in processes:
        for stat in Path(f"/proc/{process.pid}/task").glob("*/stat"):
            try:
                user, system = stat.read_text().rpartition(")")[2].split()[11:13]
            except OSError:  # the thread has just ended
                continue
            threads[process.description, stat.parent.name] = (int(user) + int(system)) * tick
    return CpuUse(
        time=time.monotonic(),
        total=sum(map(sum, rows)),
        idle=sum(row[1] + row[3] + row[4] for row in rows),  # niced work makes way for the lab
        stolen=sum(row[7] for row in rows),
        threads=threads,
    )


def judge(
    before: CpuUse, after: CpuUse, forwarding: Sequence[Mapping[str, float]]
) -> tuple[list[str], dict[str, float]]:
    """Warnings and figures. `forwarding` has the forwarders' counters for each interface."""
    total = after.total - before.total
    load = 1 - (after.idle - before.idle) / total if total else 0.0
    steal = (after.stolen - before.stolen) / total if total else 0.0
    counts: Counter[str] = Counter()
    for counters in forwarding:
        counts.update(counters)
    late = counts["late_frames"] / max(1, counts["tx_frames"])
    lost = counts["socket_drops"] + counts["send_errors"]

    signs = _cpu_signs(before, after, load, steal)
    if late > _LATE_LIMIT:
        signs.append(f"{late:.1%} of frames were forwarded over 1 ms late")
    if lost:
        signs.append(f"{lost:,} frames were lost outside any queue")

    warnings = [f"The CPU was a bottleneck: {'; '.join(signs)}. {_ADVICE}"] if signs else []
    figures = {"cpu_load": load, "cpu_steal": steal, "late_frames": late, "lost_frames": lost}
    return warnings, {name: round(value, 4) for name, value in figures.items()}


def _cpu_signs(before: CpuUse, after: CpuUse, load: float, steal: float) -> list[str]:
    if after.time - before.time < _SHORTEST_SPELL:
        return []
    used = {thread: busy - before.threads.get(thread, 0) for thread, busy in after.threads.items()}
    signs = []
    # The lab outranks other programs, so their load matters only once it needs much itself.
    if load > _BUSY_LIMIT and sum(used.values()) > _OWN_SHARE_LIMIT * (after.total - before.total):
        signs.append(f"the cores were {load:.0%} busy")
    if steal > _STEAL_LIMIT:
        signs.append(f"the hypervisor took {steal:.0%} of the time")
    most = _BUSY_LIMIT * (after.time - before.time)
    saturated = {description for (description, _), busy in used.items() if busy > most}
    signs += [f"{description} used a whole core" for description in sorted(saturated)]
    return signs
