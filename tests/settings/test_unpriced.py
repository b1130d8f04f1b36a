"""What a scenario tells MCP and Symbiosis, and the paths that it refuses them."""

import pytest

from p4price.errors import InputError
from p4price_hosts.cli.sender_options import sender_from
from p4price_lab.describe import describe_scenario
from p4price_lab.plan import Plan
from p4price_lab.scenario import parse_scenario


def chain(flow, slow="law: none", fast="law: none"):
    return parse_scenario(
        f"""
duration: 10s
hosts: [a, b]
switches: [s, t]
links:
  - {{ends: [a, s]}}
  - {{ends: [s, t], rate: 10Mbit, queue: {{{slow}}}}}
  - {{ends: [t, b], rate: 20Mbit, queue: {{{fast}}}}}
flows: [{{name: f, from: a, to: b, {flow}}}]
"""
    )


def test_mcp_takes_the_longest_period_on_its_path():
    scenario = chain("sender: mcp, step: 1Mbit", "law: mcp, t_avg: 50ms", "law: mcp")
    sender = Plan(scenario).groups[0].sender
    assert (sender.step, sender.period) == (1e6, 0.2)


def test_the_keys_of_symbiosis_reach_its_sender_and_survive_saving():
    keys = "epsilon: 2, time_unit: 1s, gamma: 0.9, adaptive: no, oscillation: 0.3, noise: 5%"
    scenario = parse_scenario(chain(f"sender: symbiosis, {keys}").to_text())
    sender = Plan(scenario).groups[0].sender
    assert (sender.epsilon, sender.period, sender.gamma) == (2, 1, 0.9)
    assert (sender.adaptive, sender.oscillation, sender.noise) == (False, 0.3, 0.05)
    assert scenario.baseline().flows[0].sender == "cubic"


@pytest.mark.parametrize(
    ("keys", "slow", "fast", "signal"),
    [
        ("", "bandwidth", "none", "explicit"),
        ("", "none", "bandwidth", "ecn"),  # the report would overstate the path
        ("", "bandwidth", "epf", "ecn"),
        ("estimator: inline", "bandwidth", "none", "ecn"),
        ("estimator: switch", "none", "bandwidth", "explicit"),
    ],
)
def test_symbiosis_asks_the_switches_if_the_slowest_reports(keys, slow, fast, signal):
    scenario = chain(f"sender: symbiosis, {keys}", f"law: {slow}", f"law: {fast}")
    assert Plan(scenario).groups[0].sender.signal == signal


@pytest.mark.parametrize(
    ("flow", "slow", "fast", "message"),
    [
        ("sender: symbiosis, estimator: switch", "none", "none", "no link on its path reports"),
        ("sender: symbiosis, estimator: switch", "bandwidth", "epf", "the same IP option"),
        ("sender: direct", "bandwidth", "epf", "the same IP option"),
        ("sender: price", "mcp", "sbrm", "would read the load code of s - t as marks"),
        ("sender: mcp", "rem4", "none", "would read the four bits of s - t"),
        ("sender: mcp, class: delay", "none", "none", "sender mcp needs that field"),
        ("sender: mcp, gamma: 0.5", "mcp", "none", "it needs 'sender: symbiosis'"),
        ("sender: mcp, step: 0bit", "mcp", "none", "outside the range"),
        ("sender: symbiosis, gamma: 1", "none", "none", "outside the range 0.001 to 0.999"),
    ],
)
def test_a_flow_that_would_misread_its_path_is_refused(flow, slow, fast, message):
    with pytest.raises(InputError, match=message):
        chain(flow, f"law: {slow}", f"law: {fast}")


@pytest.mark.parametrize(
    ("flow", "law", "note"),
    [
        ("sender: mcp", "none", "goes by loss alone"),
        ("sender: symbiosis", "sbrm", "takes each mark of law sbrm on s - t as a loss"),
        ("sender: mcp, initial_window: 4", "mcp", "mcp ignores 'initial_window'"),
        ("sender: price", "bandwidth", "only report, and set no price"),
    ],
)
def test_check_notes_what_is_seldom_meant(flow, law, note):
    assert any(note in line for line in describe_scenario(chain(flow, f"law: {law}")))


def test_the_commands_refuse_a_weight_that_would_do_nothing():
    assert sender_from("MCP", 1.0, None, "ecn", None, []).law == "mcp"
    with pytest.raises(InputError, match="--weight: symbiosis pays no price"):
        sender_from("symbiosis", 4.0, None, "ecn", None, [])
