"""Priced senders on paths that give no price, or lose it."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.simulation import one_link, summary

pytestmark = pytest.mark.ns3

SOAK = Path(__file__).parents[2] / "benchmarks/paths/soak.py"
FAT_TREE = Path(__file__).parents[2] / "topologies/fat-tree.yaml"
PRICED = "queue: {law: sbrm, target: 5ms}"
MANGLED = """
duration: 16s
warmup: 4s
hosts: [a, b, c]
switches: [s1, s2]
links:
  - {{ends: [a, s1], delay: 10ms}}
  - {{ends: [s1, s2], rate: 10Mbit, queue: {{law: sbrm, target: 5ms}}}}
  - {{ends: [s2, b], mangle_ecn: {how}}}
  - {{ends: [s2, c]}}
events: [{{at: 12s, link: [s2, b], mangle_ecn: none}}]
flows: [{{name: mangled, from: a, to: b}}, {{name: clean, from: a, to: c}}]
"""


@pytest.mark.parametrize(
    ("queue", "ecn", "cause", "most"),
    [("none", "false", "unpriced", 1.5), ("codel", "true", "classic-aqm", 3)],
)
def test_cubic_keeps_its_part_of_a_link_with_no_price(queue, ecn, cause, most):
    link = f"rate: 15Mbit, buffer: 30ms, queue: {{law: {queue}}}"
    flows = "sender: price", f"sender: cubic, ecn: {ecn}"
    got = summary(one_link(*flows, link=link, duration="25s", warmup="8s"))
    ours, cubic = got["flows"]
    assert 1 / 1.5 < ours["goodput_mbps"] / cubic["goodput_mbps"] < most
    assert ours["fallback"]["cause"] == cause
    assert any("fell back" in warning for warning in got["warnings"])


@pytest.mark.parametrize("how", ["clear", "unmark"])
def test_a_flow_whose_marks_are_wiped_falls_back_and_returns(how):
    mangled, clean = summary(MANGLED.format(how=how))["flows"]
    assert mangled["fallback"]["cause"] == "ecn-mangled"
    assert mangled["fallback"]["first_s"] < 1
    assert 12 < mangled["fallback"]["returned_s"] < 15
    assert clean["fallback"] is None
    assert min(mangled["ratio"], clean["ratio"]) > 0.5


def test_a_path_that_marks_everything_is_found_out():
    link = f"rate: 5Mbit, mangle_ecn: mark, {PRICED}"
    (flow,) = summary(one_link("weight: 1", link=link, duration="25s", warmup="20s"))["flows"]
    assert (flow["fallback"]["cause"], flow["ratio"] > 0.8) == ("ecn-mangled", True)


def test_a_sender_returns_when_pricing_is_switched_on():
    events = f"events: [{{at: 4s, link: [s, b], {PRICED}}}]"
    (flow,) = summary(one_link("weight: 1", duration="6s", extra=events))["flows"]
    assert flow["fallback"]["cause"] == "unpriced"
    assert 4 < flow["fallback"]["returned_s"] < 5


@pytest.mark.parametrize("key", ["published", "always_priced"])
def test_a_sender_can_be_told_to_keep_to_its_law(key):
    link = "rate: 5Mbit, loss: 2%"
    assert summary(one_link(f"{key}: true", link=link))["flows"][0]["fallback"] is None


@pytest.mark.parametrize("beside", ["sender: cubic", "traffic: web, size: 100kB, load: 20%"])
def test_a_restless_port_is_not_taken_for_a_classic_aqm(beside):
    link = f"rate: 20Mbit, {PRICED}"
    flows = summary(one_link("weight: 1", beside, link=link, duration="20s"))["flows"]
    assert [flow["fallback"] for flow in flows] == [None, None]


def test_a_price_that_comes_in_bursts_is_not_taken_for_a_classic_aqm():
    """The ACKs' queues hide its swing from the round trip."""
    fat_tree = FAT_TREE.read_text().replace("weight: 2", "weight: 1")
    assert [flow["name"] for flow in summary(fat_tree)["flows"] if flow["fallback"]] == []


def test_a_flow_whose_dscp_is_priced_makes_no_trial():
    """A port marks its ECT(0) as it does ECT(1)."""
    link = "rate: 20Mbit, queue: {service: rd, d: 30ms, law: sbrm}"
    flows = "class: delay", "class: delay, traffic: web, size: 100kB, load: 20%"
    ours, _ = summary(one_link(*flows, link=link, duration="20s"))["flows"]
    assert ours["fallback"] is None


def test_acks_fit_a_narrow_way_back():
    link = f"rate: 40Mbit, reverse: {{rate: 1Mbit}}, {PRICED}"
    (flow,) = summary(one_link("weight: 1", link=link, warmup="5s"))["flows"]
    assert flow["goodput_mbps"] > 37
    assert flow["rtt_ms"] < 50


def test_a_short_soak():
    command = [sys.executable, SOAK, "--paths", "16", "--senders", "price", "direct", "prague"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| `price` | 6 | 0 | 0 | 0 | 0 |" in done.stdout
