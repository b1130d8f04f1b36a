"""Seeded faults under traffic, on the built-in switch. Exits 1 if a figure misses its limit.

It runs in namespaces of its own, and all that it started ends with it. See docs/evidence/faults.md.
"""

import argparse
import math
import os
import random
import resource
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

from fault_site import PATIENCE, TARGET, Site, shell
from recovery import INSIDE, enter_namespaces
from truth import Judge, Watcher
from witness import FRAME_TIME, Witness

from p4price.errors import P4PriceError
from p4price_lab.runners.mininet import health

FAULTS: dict[str, Callable[[Site], None]] = {
    "the primary is killed": Site.kill_primary,
    "the primary hangs": Site.hang_primary,
    "one controller hangs, and the other is killed": Site.lose_both_controllers,
    "a controller is restarted beside a hung one": Site.restart_beside_a_hung_one,
    "the switch is restarted": Site.restart_switch,
    "a link goes down": Site.take_link_down,
    "an interface is made anew": Site.remake_interface,
    "the counters are zeroed": Site.zero_counters,
    "the file is edited badly": Site.edit_badly,
    "the disk is full": Site.fill_disk,
}
RECOVERY_LIMIT, TAKEOVER_LIMIT, GROWTH_LIMIT = 5.0, 3.0, 0.03
HELD_SECONDS, HELD_USE, HELD_ERROR = 2, 0.95, 0.3
_STEP = 0.1
_LONG_STALL, _MUCH_STEAL = 0.03, 0.05
_WARM_FAULTS = 2 * len(FAULTS) - 1  # so many in a row hold every kind, each of which loads code
_IN_FLIGHT = 0.2  # a frame that was sent this long before a fault may still be lost to it


class Trial:
    def __init__(self, folder: Path, seconds: float, seed: int, kinds: list[str]) -> None:
        self.has_missed = False
        self._kinds = kinds
        self._seconds, self._draws = seconds, random.Random(seed)
        self._site = Site(folder, self._draws)
        self._witness = Witness("host1", "host2", seconds + 4 * PATIENCE)
        self._held: defaultdict[str, list[float]] = defaultdict(list)
        self._tuned: defaultdict[str, list[float]] = defaultdict(list)
        self._well: dict[float, float] = {}
        self._memory: defaultdict[int, list[tuple[float, float]]] = defaultdict(list)
        self._await_target(time.monotonic())
        self._began, self._cpu_before = time.monotonic(), self._cpu_seconds()

    def run(self) -> None:
        site, watcher = self._site, Watcher(self._site)
        for name in self._schedule():
            spells = len(site.account)
            FAULTS[name](site)
            end, before = time.monotonic(), health.read_cpu_use([])
            tuned = self._await_tuning(end)
            held = self._await_target(end)
            self._tuned[name].append(tuned - end)
            self._held[name].append(held - end)
            self._well |= {spell.began: tuned for spell in site.account[spells:]}
            times = f"held after {held - end:.1f} s, tuned after {tuned - end:.1f} s"
            if (stall := self._witness.take_stall()) > _LONG_STALL:
                times += f" (the machine stalled for {stall:.2f} s)"
            _, machine = health.judge(before, health.read_cpu_use([]), [])
            if (steal := machine["cpu_steal"]) > _MUCH_STEAL:
                times += f" (the hypervisor took {steal:.0%} of the time)"
            print(f"{end - self._began:6.0f} s  {name}: {times}", flush=True)
            self._await_standby()
            for process in (site.elder.process, site.switch):
                self._memory[process.pid].append((time.monotonic(), _resident_mb(process.pid)))
            time.sleep(self._draws.uniform(2, 6))
        watcher.stop()
        self._report_recovery()
        self._report_status(watcher)
        self._report_loss()
        self._report_memory()
        cores = (self._cpu_seconds() - self._cpu_before) / (time.monotonic() - self._began)
        print(f"All of it took {cores:.2f} cores.")

    def _schedule(self) -> Iterator[str]:
        """Each kind once in a round. The switch lives through the second half, for its memory."""
        while True:
            for name in self._draws.sample(self._kinds, len(self._kinds)):
                if (done := (time.monotonic() - self._began) / self._seconds) >= 1:
                    return
                is_late = done > 0.5 and len(self._held[name]) > 1 and self._kinds == list(FAULTS)
                if not (is_late and FAULTS[name] is Site.restart_switch):
                    yield name

    def _await_tuning(self, since: float) -> float:
        while "primary" not in self._site.roles() and time.monotonic() < since + PATIENCE:
            time.sleep(2 * _STEP)
        return time.monotonic()

    def _await_standby(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while (roles := self._site.roles()) != {"primary", "standby"}:
            if time.monotonic() > deadline:
                raise P4PriceError(f"the two controllers' roles stay {roles}")
            time.sleep(5 * _STEP)

    def _await_target(self, since: float) -> float:
        """The start of the first seconds in each of which the hosts see a full link on target."""
        for step in range(round(PATIENCE / _STEP)):
            start = since + step * _STEP
            time.sleep(max(start + HELD_SECONDS + _STEP - time.monotonic(), 0))
            seconds = (self._witness.seen(start + n, start + n + 1) for n in range(HELD_SECONDS))
            if all(
                one.frames * FRAME_TIME >= HELD_USE
                and abs(one.mean_wait / TARGET - 1) <= HELD_ERROR
                for one in seconds
            ):
                return start
        return math.inf

    def _report_recovery(self) -> None:
        print("\nFrom a fault's end until the target is held, and until a controller tunes:")
        for name in filter(self._held.get, FAULTS):
            held, tuned = self._held[name], self._tuned[name]
            text = f"median {median(held):.1f} s, longest {max(held):.1f} s; {max(tuned):.1f} s"
            self._report(
                f"  {name}, {len(held)} times: {text}", max(*held, *tuned) <= RECOVERY_LIMIT
            )
        if times := self._site.takeovers:
            text = f"Started beside a hung one, a controller led within {max(times):.1f} s"
            self._report(text, max(times) <= TAKEOVER_LIMIT)

    def _report_status(self, watcher: Watcher) -> None:
        judge, untrue = Judge(self._site.account, self._witness, self._well), 0
        for look in watcher.looks:
            untruths = list(judge.untruths(look))
            untrue += bool(untruths)
            for untruth in untruths:
                print(f"  at {look.began - self._began:.1f} s {untruth}")
        self._report(f"`status` was untrue {untrue} times of {len(watcher.looks)}", not untrue)

    def _report_loss(self) -> None:
        lost = self._witness.lost(self._began, time.monotonic() - 1)
        in_all = len(lost)
        for spell in self._site.account:
            if spell.subject in ("switch", "port 1", "port 2"):
                is_before = lost < spell.began - _IN_FLIGHT
                lost = lost[is_before | (lost > self._witness.first_through(spell.sure))]
        text = f"Of {self._witness.sent:,} frames, {in_all - len(lost):,} met a cut path"
        self._report(f"{text}, and {len(lost)} others were lost", not len(lost))

    def _report_memory(self) -> None:
        for name, pid in (
            ("A controller", self._site.elder.process.pid),
            ("The switch", self._site.switch.pid),
        ):
            samples = self._memory[pid]
            if len(samples) <= _WARM_FAULTS:
                print(f"{name} has {samples[-1][1]:.1f} MB, and has not lived long enough to judge")
                continue
            times, sizes = zip(*samples[_WARM_FAULTS - 1 :], strict=True)
            count = min(len(sizes) // 2, len(FAULTS))
            early, late = median(sizes[:count]), median(sizes[-count:])
            minutes = (times[-1] - times[0]) / 60
            text = f"{name} went from {early:.1f} to {late:.1f} MB in {minutes:.1f} min"
            self._report(text, late <= early * (1 + GROWTH_LIMIT))

    def _cpu_seconds(self) -> float:
        site = self._site
        alive = (site.switch, site.elder.process, site.younger.process, self._witness.process)
        stats = (Path(f"/proc/{one.pid}/stat").read_text().rpartition(")")[2] for one in alive)
        ticks = sum(int(word) for stat in stats for word in stat.split()[11:13])
        return ticks / os.sysconf("SC_CLK_TCK") + sum(os.times()[:4])

    def _report(self, text: str, is_met: bool) -> None:
        print(text if is_met else f"{text}: MISS", flush=True)
        self.has_missed |= not is_met


def _resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="the faults whose names have this text")
    options = parser.parse_args()
    if not (kinds := [name for name in FAULTS if options.only in name]):
        parser.error(f"--only matches none of: {'; '.join(FAULTS)}")
    if not 0.1 <= options.minutes <= 600:
        parser.error("--minutes goes from 0.1 to 600")
    if not os.environ.get(INSIDE):
        enter_namespaces()
    with tempfile.TemporaryDirectory() as folder:
        try:
            trial = Trial(Path(folder), 60 * options.minutes, options.seed, kinds)
            trial.run()
        except P4PriceError as error:
            logs = (f"{log.name}:\n{log.read_text()[-2000:]}" for log in Path(folder).glob("*.log"))
            sys.exit("\n".join([f"error: {error}", *logs]))
        finally:
            shell(f"umount --lazy {folder}")
    return int(trial.has_missed)


if __name__ == "__main__":
    sys.exit(main())
