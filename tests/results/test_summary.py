"""summary.json, from recordings whose right figures can be worked out by hand."""

import json
import math
from dataclasses import replace

import pytest

from p4price.telemetry import PortReading
from p4price_lab.results import summarise
from p4price_lab.results.recording import (
    Datagrams,
    Exchange,
    FlowSample,
    FlowTrace,
    LinkSample,
    Recording,
)
from p4price_lab.scenario import parse_scenario
from support.recordings import (
    LINK_GOODPUT_MBPS,
    histogram,
    one_link,
    one_link_recording,
    steady_flow,
    steady_link,
)


def ideals(scenario, *traces):
    flows = summarise(scenario, Recording("ns3", 1, flows=list(traces)))["flows"]
    return [flow["ideal_mbps"] and flow["ideal_mbps"] / LINK_GOODPUT_MBPS for flow in flows]


def near(shares):
    return [share and pytest.approx(share, rel=1e-5) for share in shares]


def test_the_published_keys():
    summary = summarise(one_link(), one_link_recording(packets=900, marked=90, lost=100, seed=7))
    assert (summary["format"], summary["target"], summary["seed"]) == (1, "ns3", 7)
    (link,) = summary["links"]
    assert (link["from"], link["to"], link["utilisation"]) == ("s1", "h3", 0.9)
    assert (link["loss"], link["mark_rate"], link["packets"]) == (0.1, 0.1, 7200)
    assert link["price"] == pytest.approx(0.105361)
    assert (link["gamma"], link["b0"], link["target_ms"]) == (0.025, -10, 2)
    assert link["queue_delay_ms"]["mean"] == 2
    gold = {"name": "gold", "index": 0, "sender": "price", "weight": 3, "goodput_mbps": 8.688}
    assert summary["flows"][0].items() >= {**gold, "rtt_ms": 12, "ratio": 1}.items()
    assert summary["warnings"] == []
    assert parse_scenario(summary["scenario"]) == one_link()


def test_the_target_is_the_one_in_force():
    def target(**overrides):
        return summarise(one_link(**overrides), one_link_recording())["links"][0]["target_ms"]

    assert target(**{"links.2.queue.target": None}) == 5
    assert target(**{"links.2.queue.law": "none"}) is None


def test_the_warm_up_is_left_out():
    recording = one_link_recording()
    # Before 2 s: the same number of packets, but each waited a second, and nothing arrived.
    for n, sample in enumerate(recording.links[0].samples):
        waited = sample.reading.wait_us + 10**9 * min(n, 2)
        recording.links[0].samples[n] = replace(
            sample, reading=replace(sample.reading, wait_us=waited)
        )
    recording.flows[0] = steady_flow("gold", 5, start=2)
    summary = summarise(one_link(), recording)
    assert summary["links"][0]["queue_delay_ms"]["mean"] == 2
    assert summary["flows"][0]["goodput_mbps"] == 5


def test_percentiles_of_evenly_spread_waits():
    recording = one_link_recording()
    recording.links[0].delay_histogram = histogram(dict.fromkeys(range(4096), 1))
    delay = summarise(one_link(), recording)["links"][0]["queue_delay_ms"]
    assert delay["p50"] == pytest.approx(2.047, abs=0.001)
    assert delay["p99"] == pytest.approx(4.054, abs=0.001)
    assert delay["max"] == 4.095


def test_links_leave_a_switch_and_the_busiest_is_first():
    scenario = one_link(**{"links.0.rate": "24.224Mbit"})
    traces = [
        steady_link("h1", "s1", packets=2000),
        steady_link("s1", "h1", packets=1200),
        steady_link("s1", "h3", packets=800),
    ]
    links = summarise(scenario, Recording("ns3", 1, traces))["links"]
    assert [(link["to"], link["utilisation"]) for link in links] == [("h3", 0.8), ("h1", 0.6)]


def test_fairness_is_against_the_ideal():
    assert summarise(one_link(), one_link_recording())["fairness"]["jain"] == 1
    summary = summarise(one_link(), one_link_recording(gold=5.792, bronze=5.792))
    # The ratios are 2/3 and 2, so the index is (8/3)^2 / (2 (4/9 + 4)).
    assert summary["fairness"] == pytest.approx({"jain": 0.8, "min_ratio": 2 / 3, "max_ratio": 2})
    shares = [(share["weight"], share["ratio"]) for share in summary["shares"]]
    assert shares == [(1, 2), (3, pytest.approx(2 / 3))]


def test_ideal_shares_over_two_links_and_both_directions():
    scenario = parse_scenario("""
        duration: 10s
        hosts: [a, b, c, d]
        switches: [s1, s2, s3]
        links:
          - {ends: [s1, s2], rate: 12.112Mbit}
          - {ends: [s3, s2], rate: 12.112Mbit}
          - {ends: [a, s1]}
          - {ends: [b, s2]}
          - {ends: [c, s3]}
          - {ends: [d, s3]}
        flows:
          - {from: a, to: b}
          - {from: b, to: c}
          - {from: a, to: c}
          - {from: c, to: a}
          - {from: c, to: d}
    """)
    assert ideals(scenario) == near([2 / 3, 2 / 3, 1 / 3, 1, None])


def test_ideal_shares_follow_starts_and_stops():
    late = "{name: late, from: h2, to: h3, weight: 4, start: 4s, stop: 6s}"
    early = "{name: early, from: h2, to: h3, stop: 1s}"
    # For 2 s of the 8 that are measured, the others' shares are halved.
    expected = [0.75 * 7 / 8, 0.25 * 7 / 8, 0.5, None]
    assert ideals(one_link(late, early)) == near(expected)


def test_goodput_counts_only_while_a_flow_runs_though_samples_straddle_its_ends():
    scenario = one_link("{name: late, from: h2, to: h3, start: 3.5s, stop: 6.25s}")
    recording = Recording("ns3", 1, flows=[steady_flow("late", 4, start=3.5, stop=6.25)])
    assert summarise(scenario, recording)["flows"][2]["goodput_mbps"] == 4


@pytest.mark.parametrize(("rate", "left"), [("3.028Mbit", 0.75), ("20Mbit", 0)])
def test_ideal_shares_leave_room_for_constant_traffic(rate, left):
    scenario = one_link(f"{{from: h2, to: h3, traffic: constant, rate: {rate}}}")
    assert ideals(scenario) == near([0.75 * left, 0.25 * left, None])


def test_ideal_shares_leave_room_for_the_web_traffic_that_arrived():
    scenario = one_link("{name: web, from: h2, to: h3, traffic: web}")
    half = steady_flow("web", LINK_GOODPUT_MBPS / 2)
    assert ideals(scenario, half) == near([0.375, 0.125, None])


def test_a_burst_of_web_traffic_costs_only_the_flows_that_met_it():
    scenario = one_link("{name: web, from: h2, to: h3, traffic: web}", **{"flows.gold.stop": "6s"})
    burst = steady_flow("web", LINK_GOODPUT_MBPS / 2, start=8)
    bronze = (4 * 0.25 + 2 * 1 + 2 * 0.5) / 8
    assert ideals(scenario, burst) == near([0.75, bronze, None])


def test_ideal_goodput_allows_for_ipv6_and_jumbo_frames():
    flows = summarise(one_link(ip=6, mtu=9000), Recording("ns3", 1))["flows"]
    assert flows[0]["ideal_mbps"] == pytest.approx(0.75 * 12.112 * 8928 / 9014, rel=1e-5)


def test_thousands_of_staggered_flows_against_an_exact_sum():
    count = 2000
    scenario = one_link(f"{{from: h2, to: h3, count: {count}, start: 2s, stagger: 4s}}")
    # After the nth start, the total weight is 4 + n until the next.
    spells = [4 / count / (4 + n) for n in range(1, count + 1)]
    found = ideals(scenario)
    for index in (0, 20, 1000, count - 1):
        exact = (sum(spells[index:]) + 4 / (4 + count)) / (8 - 4 * index / count)
        assert found[2 + index] == pytest.approx(exact, rel=0.02)


def test_web_transfers_and_probes():
    scenario = one_link(
        "{name: web, from: h1, to: h3, traffic: web}",
        "{name: ping, from: [h1, h2], to: h3, traffic: ping}",
        "{name: voice, from: h1, to: h3, traffic: constant, rate: 64kbit}",
    )
    transfers = [Exchange(3, 1000, n / 1000) for n in range(1, 101)]
    in_warm_up, unfinished = Exchange(1, 1000, 9.0), Exchange(9, 1000, None)
    flows = [
        FlowTrace("web", 0, exchanges=[in_warm_up, *transfers, unfinished]),
        FlowTrace("ping-h1", 0, exchanges=[Exchange(3, 64, 0.01)] * 2),
        FlowTrace("ping-h2", 0, exchanges=[Exchange(3, 64, 0.04), Exchange(4, 64, None)]),
        FlowTrace("voice", 0, datagrams=Datagrams(200, 199, 0.007, 0.009)),
    ]
    summary = summarise(scenario, Recording("ns3", 1, flows=flows))
    web, ping, voice = summary["traffic"]
    assert (web["transfers"], web["unfinished"]) == (101, 1)
    assert web["completion_ms"] == {"mean": 50.5, "p50": 50, "p99": 99, "max": 100}
    assert (ping["name"], ping["sent"], ping["loss"]) == ("ping-*", 4, 0.25)
    assert ping["delay_ms"]["mean"] == 20
    assert [flow["loss"] for flow in summary["flows"][3:]] == [0, 0.5, 0.005]
    assert voice["delay_ms"] == {"mean": 7, "p99": 9}


@pytest.mark.parametrize(
    ("link", "is_idle"),
    [
        ({"packets": 400, "marked": 0}, True),
        ({"packets": 400, "marked": 4}, False),
        ({"packets": 400, "marked": 0, "lost": 2}, False),
        ({"packets": 400, "marked": 0, "price": 0.1}, False),
        ({"packets": 950, "marked": 0}, False),
    ],
)
def test_it_says_when_no_link_was_congested(link, is_idle):
    web = {"flows.gold.traffic": "web", "flows.bronze.traffic": "web"}
    warnings = summarise(one_link(**web), one_link_recording(**link))["warnings"]
    assert any("No link was congested" in text and "40%" in text for text in warnings) == is_idle


@pytest.mark.parametrize(("mbps", "is_full"), [(2.85, True), (2.0, False)])
def test_it_says_when_a_hosts_own_link_was_the_bottleneck(mbps, is_full):
    recording = one_link_recording(gold=mbps, bronze=1, packets=400, marked=0)
    web = {"flows.gold.traffic": "web", "flows.bronze.traffic": "web"}
    (warning,) = summarise(one_link(**web, **{"links.0.rate": "3Mbit"}), recording)["warnings"]
    assert warning.startswith("The bottleneck was h1's" if is_full else "No link was congested")


@pytest.mark.parametrize(
    ("sender", "feedback", "fallback"),
    [
        ("price", "accurate-ecn", None),
        ("price", "classic-ecn", "TCP/RM"),
        ("price", "none", "Reno"),
        ("rm", "classic-ecn", None),
        ("wtp", "classic-ecn", "TCP/RM"),
        ("multcp", "classic-ecn", None),
        ("multcp", "none", "Reno"),
        ("rm", "none", "Reno"),
    ],
)
def test_it_says_when_a_sender_fell_back(sender, feedback, fallback):
    recording = one_link_recording()
    recording.flows[0].feedback = feedback
    recording.warnings = ["The CPU could not keep up."]
    summary = summarise(one_link(**{"flows.gold.sender": sender}), recording)
    assert summary["flows"][0]["feedback"] == feedback
    runners, *ours = summary["warnings"]
    assert runners == "The CPU could not keep up."
    fallbacks = [text for text in ours if "fell back" in text]
    assert ["(gold)" in text and f"fell back to {fallback}" in text for text in fallbacks] == (
        [True] if fallback else []
    )


@pytest.mark.parametrize("sender", ["price", "direct", "rm", "wtp", "multcp"])
def test_it_says_when_a_sender_does_not_aim_at_the_ideal(sender):
    summary = summarise(one_link(**{"flows.gold.sender": sender}), one_link_recording())
    said = [f"(gold) asked for {sender}" in text for text in summary["warnings"]]
    assert said == ([] if sender in ("price", "direct") else [True])


def test_strict_json_when_nothing_flowed_or_everything_was_marked():
    recording = one_link_recording(gold=0, bronze=0, marked=1000)
    recording.environment = {"load": math.nan}
    recording.flows[0].samples[5] = FlowSample(5, 0, math.inf)
    summary = summarise(one_link(), recording)
    json.dumps(summary, allow_nan=False)
    assert (summary["links"][0]["mark_rate"], summary["links"][0]["price"]) == (1, None)
    assert summary["fairness"]["jain"] is None
    assert summary["warnings"] == ["2 flows (gold, bronze) delivered nothing after the warm-up."]

    recording.links[0].samples = [LinkSample(PortReading(0, *[0] * 7))] * 2
    assert summarise(one_link(), recording)["links"][0]["utilisation"] == 0
