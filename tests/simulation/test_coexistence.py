"""Default ports, with traffic that is not ours. benchmarks/coexistence.py has the whole grid."""

from statistics import fmean

import pytest

from support.simulation import one_link, summary

pytestmark = pytest.mark.ns3


def rates(figures, *names):
    flows = figures["flows"]
    return [fmean(f["goodput_mbps"] for f in flows if f["name"] == name) for name in names]


@pytest.mark.parametrize(("cubics", "ecn"), [(1, False), (4, True)])
@pytest.mark.parametrize(
    ("law", "sender"),
    [
        *((law, "price") for law in ("sbrm", "rem", "rem4", "epf", "vq", "red", "load")),
        ("rem", "rem"),
        ("rem4", "vegas-cp"),
    ],
)
def test_neither_kind_gets_under_a_third_of_the_other(law, sender, cubics, ecn):
    text = one_link(
        f"name: priced, count: 2, sender: {sender}",
        f"name: cubic, count: {cubics}, sender: cubic, ecn: {ecn}",
        link=f"rate: 10Mbit, queue: {{law: {law}}}",
        duration="20s",
        warmup="8s",
    )
    priced, cubic = rates(summary(text), "priced", "cubic")
    assert priced / 3 < cubic < 3 * priced


def test_a_classic_flow_counts_as_a_weight_of_one_when_weights_are_scaled():
    text = one_link(
        "name: priced, count: 2, weight: 1",
        "name: cubic, sender: cubic",
        link="rate: 20Mbit, queue: {law: sbrm}",
        duration="15s",
        warmup="5s",
        extra="weight_scale: 10",
    )
    priced, cubic = rates(summary(text), "priced", "cubic")
    assert priced / 3 < cubic < 3 * priced


def test_heavy_weights_cost_calls_and_queries_nothing_and_leave_cubic_alive():
    text = one_link(
        "name: priced, count: 4, weight: 8",
        "name: cubic, sender: cubic",
        "name: calls, traffic: voice, count: 10",
        "name: queries, traffic: query",
        link="rate: 10Mbit, queue: {law: sbrm}",
        duration="15s",
        warmup="5s",
    )
    figures = summary(text)
    assert [f["loss"] for f in figures["flows"] if f["name"] in ("calls", "queries")] == [0] * 11
    # Its weight of 1 in 33, of the 9 Mb/s that the calls leave.
    assert rates(figures, "cubic")[0] > 9 / 33 / 3


@pytest.mark.parametrize("sender", ["cubic", "price"])
def test_rd_keeps_its_ratio_beside_the_acks_of_flows_the_other_way(sender):
    text = f"""
duration: 20s
warmup: 5s
topology: {{kind: dumbbell, rate: 10Mbit, rtts: 40ms, queue: {{service: rd}}}}
flows:
  - {{from: sender1, to: receiver, count: 2, sender: cubic}}
  - {{from: sender1, to: receiver, count: 2, sender: cubic, class: delay}}
  - {{from: receiver, to: sender1, count: 10, sender: {sender}}}
"""
    forward = next(link for link in summary(text)["links"] if link["from"] == "s1")
    assert [one["flows"] for one in forward["classes"].values()] == pytest.approx([2, 2], abs=0.1)
    assert forward["per_flow_ratio"] == pytest.approx(2, rel=0.15)
