"""However `p4price run` ends, it says why and leaves nothing behind."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from p4price_lab.runners.mininet import sandbox
from support.waiting import eventually

pytestmark = pytest.mark.root

SCENARIO = """
duration: %s
warmup: 0s
hosts: [a, b]
switches: [s]
links:
  - {ends: [a, s], delay: 1ms}
  - {ends: [s, b], rate: 5Mbit, queue: {law: sbrm}}
flows: [{from: a, to: b}]
"""
# Those that Mininet's fixLimits() writes, and those that the lab sets in its own namespaces.
SYSCTLS = [
    "fs/file-max",
    "kernel/pty/max",
    "net/core/rmem_max",
    "net/core/wmem_max",
    "net/core/netdev_max_backlog",
    "net/ipv4/neigh/default/gc_thresh1",
    "net/ipv4/route/max_size",
    "net/ipv4/tcp_rmem",
    "net/ipv4/tcp_wmem",
    "net/ipv4/tcp_ecn",
    "net/ipv4/ip_forward",
    "net/ipv4/ping_group_range",
    "net/ipv6/conf/default/disable_ipv6",
]
ALGORITHMS = Path("/proc/sys/net/ipv4/tcp_available_congestion_control")


class Lab:
    """`p4price run`, in a folder of its own."""

    def __init__(self, folder, duration, *options, **environment):
        self.folder = folder
        (folder / "tmp").mkdir(parents=True, exist_ok=True)
        (folder / "lab.yaml").write_text(SCENARIO % duration)
        command = Path(sys.executable).with_name("p4price")
        self.process = subprocess.Popen(
            # A shell's background jobs inherit an ignored SIGINT.
            ["env", "--default-signal=INT", command, "run", "lab.yaml", *options],
            cwd=folder,
            env={**os.environ, "TMPDIR": str(folder / "tmp"), **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def wait_for_traffic(self):
        """Returns the command line of each process that the lab has started, by its id."""
        deadline = time.monotonic() + 120
        while True:
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline
            found = descendants(self.process.pid)
            if any(has_connection(pid) for pid, words in found.items() if "agent" in words):
                return found
            time.sleep(0.1)

    def finish(self):
        self.stdout, self.stderr = self.process.communicate(timeout=120)
        assert "Traceback" not in self.stderr
        return self.process.returncode


@pytest.fixture
def start(tmp_path):
    labs = []

    def start(*arguments, folder="lab", **environment):
        labs.append(Lab(tmp_path / folder, *arguments, **environment))
        return labs[-1]

    yield start
    for lab in labs:
        lab.process.kill()
        lab.process.wait()


def descendants(ancestor):
    parents, commands = {}, {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            commands[int(folder.name)] = (folder / "cmdline").read_text().replace("\0", " ")
            parents[int(folder.name)] = int(status(folder.name)[1])
    family = {ancestor}
    while children := {pid for pid, parent in parents.items() if parent in family} - family:
        family |= children
    return {pid: commands[pid] for pid in family - {ancestor}}


def status(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def is_running(pid):
    with suppress(OSError):
        return status(pid)[0] != "Z"
    return False


def has_connection(pid):
    with suppress(OSError):
        sockets = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()]
        return any(row[3] == "01" and row[2].endswith("000A:0400") for row in sockets[1:])
    return False


def algorithm_in_use(pid):
    command = ["nsenter", "--net", "--target", str(pid), "ss", "--tcp", "--info", "--all"]
    return re.search(r"p4price_\w+", subprocess.check_output(command, text=True))[0]


def machine_state():
    paths = [Path("/proc/sys", name) for name in SYSCTLS]
    return {
        "sysctls": {path: path.read_text() for path in paths if path.exists()},
        "interfaces": socket.if_nameindex(),
        "mounts": Path("/proc/self/mounts").read_text(),
    }


@pytest.mark.parametrize(
    ("ending", "exit_status"),
    [(None, 0), (signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)],
    ids=["normal", "ctrl-c", "sigterm", "sigkill"],
)
def test_nothing_is_left(start, ending, exit_status):
    before = machine_state()
    lab = start("10min" if ending else "2s")
    processes = lab.wait_for_traffic()
    algorithm = algorithm_in_use(next(pid for pid, words in processes.items() if "agent" in words))
    assert algorithm in ALGORITHMS.read_text()
    assert machine_state() == before

    if ending:
        os.killpg(lab.process.pid, ending)

    assert lab.finish() == exit_status
    # A namespace lives only as long as its processes, and its interfaces go with it.
    if ending == signal.SIGKILL:
        eventually(lambda: not any(map(is_running, processes)), 20)
    assert not any(map(is_running, processes))
    eventually(lambda: algorithm not in ALGORITHMS.read_text(), 20)
    assert machine_state() == before
    assert not list((lab.folder / "tmp").iterdir())
    assert (lab.folder / "results").exists() == (ending != signal.SIGKILL)


def test_a_killed_lab_starts_again_and_disturbs_no_other(start):
    other, killed = start("10min", folder="other"), start("10min")
    others_processes = other.wait_for_traffic()
    killed.wait_for_traffic()
    killed.process.kill()

    again = start("1s")

    assert again.finish() == 0
    assert all(map(is_running, others_processes))


@pytest.mark.parametrize(
    ("target", "victim", "message"),
    [
        ("builtin", "p4price_switch.serving", "switch s died"),
        ("builtin", "agent.serving", "the traffic agent on"),
        pytest.param("bmv2", "p4price-delay", "the delay line died", marks=pytest.mark.bmv2),
    ],
)
def test_a_dead_process_ends_the_run(start, target, victim, message):
    lab = start("10min", "--target", target)
    processes = lab.wait_for_traffic()

    os.kill(next(pid for pid, words in processes.items() if victim in words), signal.SIGKILL)

    assert lab.finish() == 1
    assert message in lab.stderr
    assert not any(map(is_running, processes))


def test_a_sandbox_started_ahead_serves_one_call_or_ends_unused():
    with sandbox.started_ahead("colorsys"):
        assert sandbox.call(callable, print) is True
        assert not any(sandbox.__name__ in words for words in descendants(os.getpid()).values())
    with sandbox.started_ahead("colorsys"):
        spare = [
            pid for pid, words in descendants(os.getpid()).items() if sandbox.__name__ in words
        ]
        assert spare
    eventually(lambda: not any(map(is_running, spare)))


def test_a_run_under_sudo_behind_a_proxy_with_its_baseline(start):
    proxies = dict.fromkeys(["http_proxy", "https_proxy", "grpc_proxy"], "http://127.0.0.1:9")
    environment = {**proxies, "no_proxy": "", "SUDO_UID": "1234", "SUDO_GID": "4321"}
    lab = start("1s", "--baseline", "--seed", "7", **environment)

    assert lab.finish() == 0

    saved = lab.folder / "results/lab-builtin"
    assert "results/lab-builtin/report.html" in lab.stdout
    assert "lab on builtin: 1 of 1 s" in lab.stderr
    for folder, sender in ((saved, "price"), (saved / "baseline", "cubic")):
        summary = json.loads((folder / "summary.json").read_text())
        assert (summary["seed"], summary["flows"][0]["sender"]) == (7, sender)
        assert summary["flows"][0]["goodput_mbps"] > 0
    made = [saved.parent, *saved.parent.rglob("*")]
    assert {(path.stat().st_uid, path.stat().st_gid) for path in made} == {(1234, 4321)}
    assert lab.folder.stat().st_uid == 0
