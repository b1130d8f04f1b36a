"""No rate passes what the path can carry, and no delay what the buffer holds."""

import csv
from dataclasses import replace

import pytest

from p4price_lab import results, runs
from p4price_lab.results.recording import Exchange, FlowSample, FlowTrace, Recording
from p4price_lab.results.report.linkcharts import Shown, delay_tail_chart
from p4price_lab.scenario import parse_scenario
from support.recordings import LINK_GOODPUT_MBPS, histogram, one_link, one_link_recording


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.setattr("p4price_lab.results.report.single.run_report", lambda saved: "")

    def saved(scenario, recording=None):
        recording = recording or runs.run_scenario(scenario, "ns3")
        return results.save(tmp_path, scenario, recording).run.summary

    return saved


def column(path, name):
    with path.open(newline="") as file:
        return [float(row[name]) for row in csv.DictReader(file) if row[name]]


def dumbbell(link, *flows):
    return parse_scenario(
        f"duration: 2s\nwarmup: 900ms\ntopology: {{kind: dumbbell, rtts: 2ms, {link}}}\nflows:\n"
        + "".join(f"- {{from: sender1, to: receiver, {flow}}}\n" for flow in flows)
    )


@pytest.mark.ns3
@pytest.mark.parametrize(
    "traffic",
    [
        "traffic: web, arrivals: 3000, size: 5kB, count: 3",
        "count: 3",
        "traffic: constant, rate: 100Mbit, count: 2",
    ],
)
def test_very_short_flows_together_stay_within_the_link(save, tmp_path, traffic):
    scenario = dumbbell("rate: 10Mbit", f"start: 1s, stop: 1.004s, {traffic}")
    goodputs = [flow["goodput_mbps"] for flow in save(scenario)["flows"]]
    assert 0 < sum(goodputs) < 10
    assert max(column(tmp_path / "flows.csv", "goodput_mbps")) < 10
    assert max(column(tmp_path / "links.csv", "utilisation")) <= 1


def test_a_web_flow_lasts_until_its_last_transfer_has_arrived():
    scenario = one_link("{name: web, from: h1, to: h3, traffic: web, start: 3s, stop: 3.001s}")
    samples = [FlowSample(t, 0 if t <= 3 else 250_000) for t in range(11)]
    trace = FlowTrace("web", 0, samples, [Exchange(3, 250_000, 0.5)])
    summary = results.summarise(scenario, Recording("ns3", 1, flows=[trace]))
    assert summary["flows"][2]["goodput_mbps"] == 4


def test_bytes_that_waited_behind_a_loss_count_when_they_came(save, tmp_path):
    recording = one_link_recording(bronze=0)
    samples = recording.flows[0].samples
    samples[5] = replace(samples[5], received_bytes=samples[4].received_bytes)
    assert save(one_link(), recording)["flows"][0]["goodput_mbps"] == 8.688
    gold = column(tmp_path / "flows.csv", "goodput_mbps")[:10]
    assert gold[3:7] == pytest.approx(
        [8.688, 2 * 8.688 - LINK_GOODPUT_MBPS, LINK_GOODPUT_MBPS, 8.688]
    )


def test_a_late_reading_shows_no_link_over_full(save, tmp_path):
    recording = one_link_recording()
    samples = recording.links[0].samples
    late = replace(samples[5].reading, sent_bytes=1514 * 5100)
    samples[5] = replace(samples[5], reading=late)
    assert save(one_link(), recording)["warnings"] == []
    assert column(tmp_path / "links.csv", "utilisation") == [1] * 10


def test_a_target_that_does_not_keep_the_rate_is_not_hidden():
    summary = results.summarise(one_link(), one_link_recording(packets=1500))
    assert summary["links"][0]["utilisation"] == 1
    assert "did not hold s1 → h3 to its rate: it sent 50% more" in summary["warnings"][0]


@pytest.mark.ns3
@pytest.mark.parametrize(("queue", "buffer_ms"), [("{}", 400), ("{law: ns3-fifo}", 100)])
def test_a_full_buffer_gives_no_delay_above_its_own(save, tmp_path, queue, buffer_ms):
    link = f"rate: 10Mbit, buffer: {buffer_ms}ms, queue: {queue}"
    summary = save(dumbbell(link, "traffic: constant, rate: 20Mbit, size: 1472B"))
    delay = summary["links"][0]["queue_delay_ms"]
    assert 0.97 * buffer_ms < delay["p50"] <= delay["p99"] <= delay["max"] <= buffer_ms
    assert max(column(tmp_path / "links.csv", "queue_delay_ms")) <= buffer_ms
    assert max(column(tmp_path / "queue_delay.csv", "below_us")) <= 1000 * buffer_ms + 1
    run = results.load(tmp_path).run
    chart = delay_tail_chart([(Shown("run", run, "#000"), run.links[0])])
    assert max(chart.series[0].x) <= buffer_ms


def test_a_wait_that_was_truly_longer_than_the_buffer_is_shown():
    recording = one_link_recording()
    recording.links[0].delay_histogram = histogram({99_000: 500, 150_000: 500})
    assert results.summarise(one_link(), recording)["links"][0]["queue_delay_ms"]["p99"] > 147


def test_percentiles_that_were_not_measured_are_not_zero():
    recording = one_link_recording()
    recording.links[0].delay_histogram = histogram({})
    delay = results.summarise(one_link(), recording)["links"][0]["queue_delay_ms"]
    assert delay == {"mean": 2, "p50": None, "p99": None, "max": None}
