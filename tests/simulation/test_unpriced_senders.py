"""MCP and Symbiosis through the P4 pipeline, in virtual time."""

import csv
import json

import pytest

from p4price_lab.results.store.folder import load, save
from p4price_lab.scenario import parse_scenario
from support.simulation import FRAME, PAYLOAD, one_link, record, summary

pytestmark = pytest.mark.ns3


def test_mcp_passes_through_its_modes_to_fair_constant_rates(tmp_path):
    flows = "name: old, sender: mcp", "name: new, sender: mcp, start: 3s"
    link = "rate: 4Mbit, queue: {law: mcp}"
    text = one_link(*flows, link=link, duration="70s", warmup="60s", extra="mtu: 600")
    recording = record(text)
    run = save(tmp_path, parse_scenario(text), recording).run
    modes = [view.mode for _, view in recording.flows[1].views]
    cycles = ["fairing", "overloaded"] * 8
    assert modes == ["scaling", *cycles, "enhancing", "smoothing", "stable"]
    old, new = run.summary["flows"]
    assert old["goodput_mbps"] == pytest.approx(new["goodput_mbps"], rel=0.05)
    assert new["modes"]["stable"] == 1
    # It rests within one step of each flow, 4% of this link, under a load of 98%.
    assert 0.94 <= run.summary["links"][0]["utilisation"] < 0.98

    assert load(tmp_path).run.recording.flows == recording.flows
    assert "MCP&#39;s modes" in (tmp_path / "report.html").read_text()
    with (tmp_path / "flows.csv").open() as file:
        assert [*csv.DictReader(file)][-1]["mode"] == "stable"

    # A run that was saved before there were views opens too.
    archive = json.loads((tmp_path / "recording.json").read_text())
    for flow in archive["run"]["flows"]:
        del flow["views"]
    (tmp_path / "recording.json").write_text(json.dumps(archive))
    assert "modes" not in load(tmp_path).run.summary["flows"][0]


def test_mcp_neither_floods_nor_starves_on_a_link_that_writes_no_code():
    text = one_link("sender: mcp", link="rate: 5Mbit, buffer: 20ms", duration="40s", warmup="10s")
    (link, *_) = summary(text)["links"]
    assert link["loss"] < 0.01
    assert link["utilisation"] > 0.7


@pytest.mark.parametrize("law", ["none", "bandwidth"])
def test_symbiosis_finds_what_each_level_of_cross_traffic_leaves(law):
    """The cross traffic goes from 20% to 80% and then to 50%."""
    cross = [
        f"name: {name}, from: c, to: b, traffic: constant, rate: {rate}"
        for name, rate in enumerate(("2Mbit", "3Mbit, start: 4s", "3Mbit, start: 4s, stop: 8s"))
    ]
    text = one_link(
        "sender: symbiosis",
        *cross,
        link=f"rate: 10Mbit, buffer: 100ms, queue: {{law: {law}}}",
        delay="20ms",
        duration="12s",
    )
    text = text.replace("[a, b]", "[a, b, c]").replace("links: [", "links: [{ends: [c, s]}, ")
    views = record(text).flows[0].views
    for end, available in ((4, 8e6), (8, 2e6), (12, 5e6)):
        late = [view for time, view in views if end - 2 < time <= end]
        assert len(late) > 3
        for view in late:
            assert view.available == pytest.approx(available, rel=0.15)
            assert view.capacity == pytest.approx(10e6, rel=0.15)


def test_two_symbiosis_flows_share_equally_over_the_queue_that_the_model_gives():
    """n flows that each measure K / n keep (n - 1) (1 - gamma) of a round trip queued."""
    flow = "sender: symbiosis, count: 2, stagger: 2s, gamma: 0.8, adaptive: false"
    link = "rate: 20Mbit, buffer: 200ms, queue: {law: bandwidth}"
    figures = summary(one_link(flow, link=link, delay="25ms", duration="8s", warmup="6s"))
    (link,) = [link for link in figures["links"] if link["to"] == "b"]
    rates = [flow["goodput_mbps"] for flow in figures["flows"]]
    assert rates == pytest.approx([10 * PAYLOAD / FRAME] * 2, rel=0.05)
    assert (link["loss"], link["queue_delay_ms"]["mean"]) == (0, pytest.approx(10, rel=0.2))
