"""`p4price run` with --cli, --pcap and --live, as a user starts it."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from scapy.layers.inet import ICMP, IP
from scapy.utils import rdpcap

from p4price.base.resources import resource

P4PRICE = Path(sys.executable).with_name("p4price")
SCENARIO = """
name: <b>lab</b>
duration: 2s
hosts: [alice, bob-2]
switches: [edge, core]
links:
  - {ends: [alice, edge], delay: 5ms}
  - {ends: [edge, core], rate: 5Mbit, queue: {law: sbrm, service: rd, d: 20ms}}
  - {ends: [core, bob-2]}
flows:
  - {from: alice, to: bob-2, transport: udp, weight: 2}
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "lab.yaml").write_text(SCENARIO)
    started = []

    def run(*options, stdin=subprocess.PIPE, stdout=subprocess.PIPE):
        command = [P4PRICE, "run", "lab.yaml", "--out", "out", *options]
        streams = {"stdin": stdin, "stdout": stdout, "stderr": subprocess.STDOUT}
        started.append(subprocess.Popen(command, cwd=tmp_path, text=True, **streams))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("flag", ["--cli", "--live"])
def test_the_simulator_refuses_them(start, flag):
    run = start(flag, "--target", "ns3")
    assert f"{flag} needs real traffic" in run.communicate()[0]
    assert run.returncode == 2


@pytest.mark.libpcap
@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--story", "src alise"), "no host 'alise'; did you mean 'alice'"),
        (("--story", "tcp and and"), "the filter 'tcp and and' is not valid"),
        (("--story", "tcp", "--story-from", "3s"), "within the run's 2s"),
        (("--story-from", "1s"), "needs --story"),
        (("--story", "tcp", "--target", "bmv2"), "bmv2 tells no stories"),
    ],
)
def test_a_story_that_cannot_be_told_is_refused(start, tmp_path, options, words):
    run = start(*options)
    assert words in run.communicate()[0]
    assert run.returncode == 2 and not (tmp_path / "out").exists()


@pytest.mark.root
def test_a_copy_of_the_p4_may_have_a_relative_path(start, tmp_path, monkeypatch):
    shutil.copytree(resource("p4src"), tmp_path / "mine")
    monkeypatch.setenv("P4PRICE_P4SRC", "mine")
    run = start("--duration", "0.5s")
    output = run.communicate()[0]
    assert run.returncode == 0, output


@pytest.mark.root
def test_a_script_for_the_prompt_and_captures(start, tmp_path):
    run = start("--cli", "--pcap", "--story", "src alice and greater 1000", "--story-from", "0s")
    script = "nodes\nalice ping -c 2 -i 0.1 bob-2\nbob-2 touch here\nexit\nalice touch never\n"
    output = run.communicate(script)[0]
    assert run.returncode == 0, output
    assert "alice bob-2 core edge" in output
    assert "2 packets transmitted, 2 received" in output
    assert (tmp_path / "here").exists() and not (tmp_path / "never").exists()
    assert (tmp_path / "out/summary.json").exists()

    stories = (tmp_path / "out/stories.txt").read_text()
    titles = re.findall(r"^\d\.\d+ s  (.*)", stories, re.MULTILINE)
    told = ("edge", "passed"), ("edge", "marked"), ("core", "passed")
    expected = {f"{switch}  alice → bob-2  1514 B  {outcome}" for switch, outcome in told}
    assert {title for title in titles if "dropped" not in title} == expected

    folder = tmp_path / "out/pcap"
    names = {"alice.pcap", "bob-2.pcap", "edge+core.pcap", "core+edge.pcap", "p4price.lua"}
    assert {path.name for path in folder.iterdir()} == names

    def data_ecn(name):
        packets = (frame[IP] for frame in rdpcap(str(folder / name)))
        return {ip.tos & 3 for ip in packets if ip.src == "10.0.0.1" and ip.proto == 17}

    assert data_ecn("alice.pcap") == {1}
    assert data_ecn("edge+core.pcap") == data_ecn("bob-2.pcap") == {1, 3}
    assert data_ecn("core+edge.pcap") == set()


@pytest.mark.root
def test_a_capture_has_the_last_frames_of_the_run(start, tmp_path):
    run = start("--cli", "--pcap", "--duration", "0.5s")
    output = run.communicate("alice ping -c 10 -i 0.1 bob-2\nexit\n")[0]
    assert "10 packets transmitted, 10 received" in output
    for host in ("alice", "bob-2"):
        frames = rdpcap(str(tmp_path / f"out/pcap/{host}.pcap"))
        replies = [frame[ICMP].seq for frame in frames if ICMP in frame and frame[ICMP].type == 0]
        assert replies == list(range(1, 11))


@pytest.mark.root
def test_captures_that_fill_the_disk_do_not_cost_the_run(start, tmp_path):
    (disk := tmp_path / "out").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400k", "small", disk], check=True)
    try:
        run = start("--pcap")
        output = run.communicate()[0]
        assert run.returncode == 0, output
        warnings = json.loads((disk / "summary.json").read_text())["warnings"]
        assert "The disk filled, so the captures were given up." in warnings
        assert not list(disk.rglob("*.pcap"))
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.root
def test_at_a_terminal_ctrl_c_ends_the_command_and_the_network_outlives_the_run(start):
    ours, theirs = pty.openpty()
    run = start("--cli", "--duration", "0.5s", stdin=theirs, stdout=theirs)

    def expect(text, seen=""):
        while text not in seen:
            assert select.select([ours], [], [], 30)[0], seen
            seen += os.read(ours, 4096).decode()

    expect("The network stays until you type exit")
    os.write(ours, b"alice ping bob-2\n")
    expect("icmp_seq=1 ttl=62")
    run.send_signal(signal.SIGINT)
    expect("mininet> ")
    os.write(ours, b"exit\n")
    expect("Report:")
    assert run.wait() == 0
