"""A priced sender through a four-bit port, to a peer that echoes no bits."""

import pytest

from p4price_hosts import has_accurate_ecn
from p4price_lab import results
from p4price_lab.runners.mininet.switches import Builtin
from p4price_lab.scenario import parse_scenario
from support.lab import in_sandbox, record_with_stock_receivers

SCENARIO = """
duration: 6s
warmup: 3s
accurate_ecn: %s
topology: {kind: dumbbell, rate: 10Mbit, rtts: 20ms, queue: {law: rem4, target: 5ms}}
flows: [{from: sender1, to: receiver, sender: price, weight: 5, count: 2}]
"""


@pytest.mark.root
def test_a_rem4_port_keeps_its_target_with_a_stock_receiver(tcp):
    scenario = parse_scenario(SCENARIO % has_accurate_ecn(), "test.yaml")
    Builtin.build()
    recording = in_sandbox(record_with_stock_receivers, scenario, tcp)
    link = results.summarise(scenario, recording)["links"][0]
    assert link["queue_delay_ms"]["mean"] < 3 * 5
    assert link["utilisation"] > 0.7
