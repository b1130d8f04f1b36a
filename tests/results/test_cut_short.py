"""A run that was stopped early is measured over what ran, and says so."""

import io

import pytest
from rich.console import Console

from p4price_lab import results
from p4price_lab.results.recording import Recording
from support.recordings import LINK_GOODPUT_MBPS, one_link, steady_flow, steady_link

LATE = [
    f"{{name: late-{traffic}, from: h1, to: h3, start: 8s, traffic: {traffic}}}"
    for traffic in ("bulk", "web", "voice", "ping", "video", "calls")
]


def stopped_after(seconds):
    rates = {"gold": 0.75 * LINK_GOODPUT_MBPS, "bronze": 0.25 * LINK_GOODPUT_MBPS}
    flows = [steady_flow(name, mbps, seconds=seconds) for name, mbps in rates.items()]
    link = steady_link("s1", "h3", seconds=seconds)
    return Recording("ns3", 1, [link], flows, cut_short_at=seconds)


@pytest.mark.parametrize(("seconds", "measured_from"), [(5, 2), (2, 0), (1, 0)])
def test_figures_cover_only_what_ran(seconds, measured_from):
    summary = results.summarise(one_link(*LATE), stopped_after(seconds))
    assert (summary["warmup_s"], summary["duration_s"]) == (measured_from, seconds)
    assert summary["links"][0]["packets"] == 1000 * (seconds - measured_from)
    gold, bronze, *late = summary["flows"]
    assert (gold["ratio"], bronze["ratio"], gold["stop_s"]) == (1, 1, seconds)
    assert {(flow["goodput_mbps"], flow["ideal_mbps"]) for flow in late} == {(None, None)}
    (warning,) = summary["warnings"]
    assert f"cut short after {seconds} s of 10 s" in warning
    assert ("warm-up" in warning) == (measured_from == 0)


@pytest.mark.parametrize("seconds", [0, 5])
def test_the_folder_the_terminal_and_the_report_say_so(tmp_path, seconds):
    results.save(tmp_path, one_link(*LATE), stopped_after(seconds))
    run = results.load(tmp_path).run
    assert run.recording.cut_short_at == run.summary["cut_short_at_s"] == seconds
    screen = io.StringIO()
    results.print_summary(Console(file=screen, width=200), run.summary)
    for text in (screen.getvalue(), (tmp_path / "report.html").read_text()):
        assert f"The run was cut short after {seconds} s" in text
