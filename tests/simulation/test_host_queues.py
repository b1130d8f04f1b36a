import pytest

from p4price.base.resources import resource
from p4price_lab.results import summarise
from p4price_lab.runs import run_scenario
from p4price_lab.scenario import load_scenario, parse_scenario
from support.simulation import one_link

pytestmark = pytest.mark.ns3


def test_a_law_holds_in_both_directions_of_a_hosts_link():
    link = "rate: 20Mbit, queue: {law: sbrm, target: 4ms}"
    flows = ("weight: 4, count: 2", "from: b, to: a, weight: 4, count: 2")
    scenario = parse_scenario(one_link(*flows, link=link, duration="30s", warmup="10s"), "test")
    links = summarise(scenario, run_scenario(scenario, "ns3"))["links"]
    assert {(link["from"], link["to"]) for link in links} == {("s", "b"), ("b", "s")}
    for link in links:
        assert link["utilisation"] > 0.97
        assert link["queue_delay_ms"]["mean"] == pytest.approx(4, rel=0.2)
        assert link["loss"] == 0


def test_the_baseline_measures_the_same_queue_at_a_host():
    link = "rate: 5Mbit, buffer: 50ms, queue: {law: sbrm}"
    priced = parse_scenario(
        one_link("from: b, to: a, count: 2", link=link, duration="30s", warmup="10s"), "test"
    )
    baseline = parse_scenario(priced.baseline().to_text())  # as a saved run holds it
    summary = summarise(baseline, run_scenario(baseline, "ns3"))
    busiest = summary["links"][0]
    assert (busiest["from"], busiest["to"], busiest["law"]) == ("b", "s", "none")
    assert busiest["utilisation"] > 0.95
    assert 25 < busiest["queue_delay_ms"]["mean"] < 50
    assert summary["warnings"] == []


def test_probes_and_reverse_flows_beside_the_quickstart():
    scenario = load_scenario(resource("topologies/mixed-traffic.yaml"))
    summary = summarise(scenario, run_scenario(scenario, "ns3"))
    assert [probe["loss"] < 0.005 for probe in summary["traffic"]] == [True] * 3
    for link in summary["links"]:
        assert link["queue_delay_ms"]["mean"] == pytest.approx(2, rel=0.2)
