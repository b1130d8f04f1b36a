"""The DSCP and the slow-start bit that a flow's path gives it, and the paths that are refused."""

import pytest

from p4price.errors import InputError
from p4price_lab.describe import describe_scenario
from p4price_lab.plan import Plan
from p4price_lab.scenario import Topology, parse_scenario


def path(flow, first="law: none", second="law: none", edge=""):
    return parse_scenario(
        f"""duration: 10s
hosts: [a, b]
switches: [s1, s2]
links:
  - {{ends: [a, s1], {edge}}}
  - {{ends: [s1, s2], rate: 10Mbit, queue: {{{first}}}}}
  - {{ends: [s2, b], rate: 10Mbit, queue: {{{second}}}}}
flows: [{{name: f, from: a, to: b, {flow}}}]
""",
        "test.yaml",
    )


@pytest.mark.parametrize(
    ("settings", "marking"),
    [
        (["class: rate", "service: rd"], (0, False)),
        (["class: delay"], (4, False)),
        (
            ["class: Delay", "service: srd, delay_dscps: [ef, 9]", "service: rd, delay_dscps: ef"],
            (46, False),
        ),
        (["sender: cubic, class: delay", "service: rd", "service: tmd"], (44, True)),
        (["sender: rm, class: delay", "service: rd"], (44, False)),
        (["sender: wtp, class: delay", "service: rd"], (4, False)),
        (["traffic: connect", "service: tmd"], (0, True)),
        (["transport: udp", "service: tmd"], (0, False)),
        (["traffic: voice", "service: tmd"], (0, False)),
    ],
)
def test_a_flow_is_marked_for_the_services_on_its_path(settings, marking):
    scenario = path(*settings)
    assert Plan(scenario).groups[0].marking == marking
    assert parse_scenario(scenario.to_text(), "again") == scenario


@pytest.mark.parametrize(
    ("settings", "line", "message"),
    [
        (
            ["sender: cubic", "law: mcp", "law: rem4"],
            8,
            "law mcp on s1 - s2 and law rem4 on s2 - b",
        ),
        (["class: delay", "service: rd", "law: rem4"], 8, "law rem4 on s2 - b needs that field"),
        (["class: delay, traffic: voice", "law: mcp"], 8, "law mcp on s1 - s2 needs that field"),
        (["class: delay, sender: mcp", "service: rd"], 8, "sender mcp needs that field"),
        (["class: delay", "service: rd", "service: rd, delay_dscps: 9"], 8, "no DSCP means"),
        (["class: rate", "law: codel, service: rd"], 6, "remove 'service'"),
        (["class: delay", "law: rd"], 6, "write 'service: rd'"),
        (["sender: mcp", "service: mcp"], 6, "write 'law: mcp'"),
        (["traffic: voice, rate: 64kbit"], 8, "voice traffic has no 'rate'"),
    ],
)
def test_two_claims_on_one_field_are_refused_at_their_line(settings, line, message):
    with pytest.raises(InputError, match=rf"(?s)test\.yaml:{line}.*{message}"):
        path(*settings)


@pytest.mark.parametrize(
    ("scenario", "note"),
    [
        (path("class: delay", "service: rd, d: 1ms"), "one full-size packet takes 1.21ms"),
        (path("class: delay"), "its class changes nothing"),
        (path("traffic: voice", "service: rd"), "add 'class: delay'"),
        (path("class: delay", "service: rd", edge="trusted: false"), "a - s1 is not trusted"),
        (path("class: delay", "service: rd, law: sbrm, delay_dscps: ef"), "counts as classic"),
    ],
)
def test_a_class_that_will_not_do_what_was_meant_is_noted(scenario, note):
    assert note in str(describe_scenario(scenario))


def test_an_untrusted_edge_clears_the_dscps_of_switches_further_on():
    scenario = path("class: delay", second="service: rd, delay_dscps: 9", edge="trusted: false")
    assert Topology(scenario).switch_settings("s1").cleared_dscps == (9,)
