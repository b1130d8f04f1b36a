"""A run that is stopped part-way is saved as far as it got, on every target."""

import csv
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SCENARIO = """
duration: %s
warmup: %s
hosts: [a, b, c]
switches: [s]
links:
  - {ends: [a, s], delay: 2ms}
  - {ends: [c, s], delay: 60ms}  # so that some of its packets are in flight at any moment
  - {ends: [s, b], rate: 5Mbit, queue: {law: sbrm}}
flows:
  - {name: bulk, from: a, to: b}
  - {name: late, from: a, to: b, start: %s}
  - {name: web, from: c, to: a, traffic: web}
  - {name: ping, from: c, to: a, traffic: ping}
  - {name: stream, from: c, to: a, traffic: constant, rate: 100kbit}
"""
P4PRICE = Path(sys.executable).with_name("p4price")
NS3 = pytest.param("ns3", marks=pytest.mark.ns3)
BUILTIN = pytest.param("builtin", marks=pytest.mark.root)
BMV2 = pytest.param("bmv2", marks=[pytest.mark.root, pytest.mark.bmv2])


class Terminal:
    """`p4price run` in a terminal's foreground."""

    def __init__(self, folder, times, options):
        (folder / "lab.yaml").write_text(SCENARIO % times)
        self.out = folder / "out"
        self.keyboard, screen = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", P4PRICE, "run", "lab.yaml", "--out", "out", *options],
            cwd=folder,
            env={**os.environ, "TERM": "xterm", "COLUMNS": "200"},
            stdin=screen,
            stdout=screen,
            stderr=screen,
        )
        os.close(screen)
        self.seen = ""

    def expect(self, pattern):
        deadline = time.monotonic() + 120
        while not re.search(pattern, self.seen):
            assert select.select([self.keyboard], [], [], deadline - time.monotonic())[0], self.seen
            self.seen += os.read(self.keyboard, 1 << 16).decode(errors="replace")

    def summary(self, part=""):
        return json.loads((self.out / part / "summary.json").read_text())


@pytest.fixture
def start(tmp_path):
    started = []

    def start(times, *options):
        started.append(Terminal(tmp_path, times, options))
        return started[-1]

    yield start
    for terminal in started:
        terminal.process.kill()
        terminal.process.wait()


@pytest.mark.parametrize("target", [NS3, BUILTIN, BMV2])
def test_a_closed_terminal_leaves_true_figures_of_what_ran(start, target):
    run = start(("10min", "0.2s", "9min"), "--target", target, "--baseline")
    run.expect(r"[1-9]\d*\.\d of 600 s")
    os.close(run.keyboard)

    assert run.process.wait(120) == 128 + signal.SIGHUP
    summary = run.summary()
    end = summary["cut_short_at_s"]
    assert 1 <= end < 500 and "cut short" in summary["warnings"][0]
    flows = {flow["name"]: flow for flow in summary["flows"]}
    assert 1 < flows["bulk"]["goodput_mbps"] < 5.5
    assert flows["late"]["goodput_mbps"] is None
    assert flows["ping"]["lost"] == flows["stream"]["lost"] == 0 < flows["ping"]["sent"]
    assert flows["stream"]["sent"] > 0
    with (run.out / "exchanges.csv").open() as file:
        assert max(float(row["start_s"]) for row in csv.DictReader(file)) < end
    assert not (run.out / "baseline").exists()


@pytest.mark.ns3
def test_ctrl_c_twice_in_the_baselines_warm_up_keeps_both(start):
    run = start(("60s", "59s", "1s"), "--target", "ns3", "--baseline")
    run.expect("Cubic and drop-tail.* of 60 s")
    os.write(run.keyboard, b"\x03")
    run.expect("Saving the results so far")
    os.write(run.keyboard, b"\x03")
    run.expect("Report:")

    assert run.process.wait(120) == 128 + signal.SIGINT
    assert run.summary().get("cut_short_at_s") is None
    assert run.summary("baseline")["cut_short_at_s"] < 60
    assert run.summary("baseline")["links"][0]["queue_delay_ms"]["p99"] > 0


@pytest.mark.root
def test_sigterm_closes_the_prompt_and_keeps_the_captures(start):
    run = start(("10min", "5min", "1s"), "--cli", "--pcap")
    run.expect("mininet> ")
    run.process.terminate()
    run.expect("Captures:")

    assert run.process.wait(120) == 128 + signal.SIGTERM
    assert 0 < run.summary()["cut_short_at_s"] < 300
    assert (run.out / "pcap/a.pcap").stat().st_size > 0


@pytest.mark.ns3
def test_a_run_whose_reader_has_gone_runs_on(tmp_path):
    (tmp_path / "lab.yaml").write_text(SCENARIO % ("1s", "0s", "0s"))
    reader, writer = os.pipe()
    os.close(reader)
    command = [P4PRICE, "run", "lab.yaml", "--target", "ns3", "--out", "out"]
    assert subprocess.call(command, cwd=tmp_path, stdout=writer, stderr=writer) == 0
    assert json.loads((tmp_path / "out/summary.json").read_text()).get("cut_short_at_s") is None
