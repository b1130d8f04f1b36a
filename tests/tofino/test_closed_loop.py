import pytest

from p4price.base.resources import resource
from p4price_lab.scenario import load_scenario
from support.tofino import simulate_twin


@pytest.mark.ns3
def test_tofinos_arithmetic_meets_the_quickstarts_figures():
    shorter = {"duration": "18s", "warmup": "8s"}
    summary = simulate_twin(load_scenario(resource("topologies/quickstart.yaml"), shorter))
    link = summary["links"][0]
    assert link["utilisation"] > 0.99 and link["loss"] == 0
    assert link["queue_delay_ms"]["mean"] == pytest.approx(2, rel=0.1)
    assert link["queue_delay_ms"]["p99"] < 4
    assert [flow["ratio"] for flow in summary["flows"]] == pytest.approx([1] * 6, abs=0.15)
