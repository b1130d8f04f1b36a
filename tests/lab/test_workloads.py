"""Each kind of traffic, on links with room for all of it, so that the right answer is known."""

import statistics

import pytest

from p4price_lab.plan import Plan
from p4price_lab.results import summarise
from p4price_lab.runs import run_scenario
from p4price_lab.scenario import parse_scenario
from support.lab import Outcome

pytestmark = pytest.mark.root

SCENARIO = """
duration: 4s
warmup: 500ms
ip: %d
hosts: [a, b, c, a-host-with-a-very-long-name]
switches: [left, right]
links:
  - {ends: [a, left], delay: 2ms}
  - {ends: [left, right], delay: 10ms, rate: 100Mbit}
  - {ends: [right, b], delay: 3ms}
  - {ends: [right, c], rate: 4Mbit, buffer: 50ms}
  - {ends: [a-host-with-a-very-long-name, right], rate: 4Mbit, buffer: 100ms}
flows:
  - {name: "$(brief) [/b]", from: a, to: c, sender: cubic, start: 1s, stop: 3s}
  - {name: upload, from: a-host-with-a-very-long-name, to: b, sender: cubic}
  - {name: web, from: a, to: b, traffic: web, arrivals: 10, size: 5000B, shape: 3, stop: 2.5s}
  - {name: constant, from: b, to: a, traffic: constant, rate: 1Mbit, size: 500B, stop: 3.5s}
  - {name: ping, from: a, to: b, traffic: ping, interval: 50ms, stop: 3.5s}
  - {name: query, from: a, to: b, traffic: query, interval: 50ms, stop: 3.5s}
  - {name: connect, from: a, to: b, traffic: connect, interval: 50ms, stop: 3.5s}
"""
ROUND_TRIP = 0.030


@pytest.fixture(
    scope="module",
    params=[("builtin", 6), pytest.param(("bmv2", 4), marks=pytest.mark.bmv2)],
    ids=lambda param: f"{param[0]}-ipv{param[1]}",
)
def outcome(request):
    target, ip = request.param
    return Outcome(SCENARIO % ip, target)


def test_bulk_runs_from_its_start_to_its_stop(outcome):
    samples = outcome.trace("$(brief) [/b]").samples
    assert {sample.received_bytes for sample in samples if sample.time < 1} == {0}
    assert len({sample.received_bytes for sample in samples if sample.time > 3.5}) == 1
    assert 0.5 * 2 * 4e6 < 8 * samples[-1].received_bytes < 1.1 * 2 * 4e6


def test_a_rate_holds_at_the_hosts_end_without_back_pressure(outcome):
    upload = outcome.flow("upload")
    assert 2 < upload["goodput_mbps"] < 4.4
    # Only a queue that the socket cannot feel lets Cubic fill it: the empty path takes 9 ms.
    assert upload["rtt_ms"] > 50
    warning = "The queue at a-host-with-a-very-long-name's own end"
    assert any(each.startswith(warning) for each in outcome.recording.warnings)


def test_web_delivers_the_seeded_schedule(outcome):
    flow = next(flow for flow in outcome.scenario.flows if flow.name == "web")
    schedule = next(
        f for f in Plan(outcome.scenario).flows if f.group.settings is flow
    ).workload.schedule
    trace = outcome.trace("web")
    assert [(each.start, each.size_bytes) for each in trace.exchanges] == schedule
    assert trace.samples[-1].received_bytes == sum(size for _, size in schedule)
    # A handshake, and then one trip for the data.
    assert min(each.duration for each in trace.exchanges) >= 1.5 * ROUND_TRIP
    assert trace.feedback in ("accurate-ecn", "ebpf-echo")


def test_constant_rate_counts_whole_frames(outcome):
    frame_bits = 8 * (500 + 8 + 14 + (40 if outcome.scenario.ip == 6 else 20))
    trace = outcome.trace("constant")
    assert trace.samples[-1].received_bytes / 500 == pytest.approx(3.5e6 / frame_bits, abs=1)
    assert trace.datagrams.received == trace.datagrams.sent == pytest.approx(3e6 / frame_bits, 0.1)
    assert ROUND_TRIP / 2 <= trace.datagrams.mean_delay < ROUND_TRIP


@pytest.mark.parametrize("name", ["ping", "query", "connect"])
def test_probes_meet_each_links_delay_once_each_way(outcome, name):
    durations = [each.duration for each in outcome.trace(name).exchanges]
    assert len(durations) == 70
    assert None not in durations
    assert ROUND_TRIP <= min(durations) < ROUND_TRIP + 0.004
    assert statistics.median(durations) < 2 * ROUND_TRIP


def test_every_rated_switch_port_is_recorded_at_the_edges_of_the_run(outcome):
    links = {(link.source, link.destination): link for link in outcome.recording.links}
    assert set(links) == {
        ("left", "right"),
        ("right", "left"),
        ("right", "c"),
        ("right", "a-host-with-a-very-long-name"),
    }
    for link in links.values():
        times = [sample.reading.time for sample in link.samples]
        for edge in (0, 0.5, 4):
            assert min(abs(time - edge) for time in times) < 0.25
    busy = links["right", "c"]
    assert sum(busy.delay_histogram) == busy.samples[-1].reading.sent_packets > 0


def test_a_run_that_the_cpu_cannot_carry_says_so():
    text = """
        duration: 1s
        hosts: [a, b]
        switches: [s]
        links: [{ends: [a, s]}, {ends: [s, b], rate: 100Gbit, buffer: 1ms}]
        flows: [{name: flood, from: a, to: b, traffic: constant, rate: 50Gbit}]
    """
    scenario = parse_scenario(text, "test.yaml")
    warnings = " ".join(summarise(scenario, run_scenario(scenario, "builtin"))["warnings"])
    assert "flood fell behind its rate, for lack of CPU" in warnings
    assert "No link was congested" in warnings


def test_probes_into_a_full_queue_count_as_lost():
    outcome = Outcome("""
        duration: 2s
        warmup: 500ms
        hosts: [a, b]
        switches: [s]
        links: [{ends: [a, s]}, {ends: [s, b], rate: 200kbit, buffer: 3028B}]
        flows:
          - {name: flood, from: a, to: b, traffic: constant, rate: 1Mbit, size: 18B}
          - {name: ping, from: a, to: b, traffic: ping, interval: 17ms}
          - {name: connect, from: a, to: b, traffic: connect, interval: 17ms}
    """)
    assert outcome.flow("flood")["loss"] == pytest.approx(0.8, abs=0.1)
    assert outcome.link("s", "b")["loss"] == pytest.approx(0.8, abs=0.1)
    assert outcome.flow("ping")["loss"] > 0.5
    assert outcome.flow("connect")["loss"] > 0.5
