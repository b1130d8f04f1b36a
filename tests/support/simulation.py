"""Runs scenarios in ns-3."""

from p4price_lab.plan import Plan
from p4price_lab.results import summarise
from p4price_lab.runners.ns3.target import NS3
from p4price_lab.scenario import parse_scenario

FRAME, PAYLOAD = 1514, 1448


def one_link(*flows, link="rate: 10Mbit", delay="10ms", duration="10s", warmup="0s", extra=""):
    """Host a, `delay` from switch s, which has `link` to host b. Flows go from a to b."""
    lines = [flow if "from:" in flow else f"from: a, to: b, {flow}" for flow in flows]
    return f"""
duration: {duration}
warmup: {warmup}
hosts: [a, b]
switches: [s]
links: [{{ends: [a, s], delay: {delay}}}, {{ends: [s, b], {link}}}]
flows: [{", ".join(f"{{{line}}}" for line in lines)}]
{extra}
"""


def record(text, seed=1):
    return NS3.run(Plan(parse_scenario(text, "test"), seed), progress=lambda _: None)


def summary(text, seed=1):
    return summarise(parse_scenario(text, "test"), record(text, seed))


def forward_link(recording):
    return next(trace for trace in recording.links if trace.destination == "b")
