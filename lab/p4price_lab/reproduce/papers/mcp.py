"""MCP, from chapter 3 of Podlesny's dissertation."""

from collections.abc import Sequence
from random import Random

from p4price_lab.reproduce.experiment import (
    FIVE_SEEDS,
    AllOf,
    Claims,
    Figure,
    Kind,
    Overrides,
    Setup,
    experiment,
)
from p4price_lab.reproduce.measures import loss, utilisation
from p4price_lab.reproduce.papers.overrides import each_flow, evenly
from p4price_lab.reproduce.sender_measures import fairness, peak_queue, time_stable
from p4price_lab.reproduce.tolerances import (
    NONE,
    QUEUE,
    SHARE,
    UTILISATION,
    Band,
    above,
    between,
    near,
    never_above,
)

_STABLE_FOR = 10  # the seconds at the end of a sweep's run that are measured
_ETHERNET_BYTES = 14
_PEAK = QUEUE._replace(noise=Band(factor=1.5))  # of many flows, whose phases are chance

Range = tuple[float, float]


@experiment("mcp-three-flows", "three flows converge to constant rates (3.3.2)")
def three_flows() -> Claims:
    three, stable = [Setup("three flows", "mcp-dumbbell.yaml")], (400, 800)
    yield Figure("stable utilisation (%)", three, utilisation(span=stable), near(97, UTILISATION))
    yield Figure("stable fairness", three, fairness(stable), near(0.91, SHARE))
    yield Figure("peak queue (packets)", three, peak_queue(), never_above(7, QUEUE))
    settled = above(99, UTILISATION)
    yield Figure("time in the stable mode (%)", three, time_stable(stable), settled, Kind.OWN)


@experiment("mcp-tcp", "five flows' queue under MCP and under TCP (3.3.5)")
def against_tcp() -> Claims:
    five = {
        "duration": "200s",
        "topology.rtts": [f"{ms}ms" for ms in (20, 40, 60, 80, 100)],
        **each_flow(count=5, stagger="5s"),
    }
    mcp = [Setup("MCP", "mcp-dumbbell.yaml", five)]
    # TCP's peak is the whole buffer, as it must be, so it is not run.
    yield Figure("MCP, peak queue (packets)", mcp, peak_queue(), near(6, QUEUE))
    busy = utilisation(span=(150, 200))
    yield Figure("MCP, stable utilisation (%)", mcp, busy, near(92, UTILISATION))


def _point(
    label: str,
    mbps: int,
    rtts_ms: Sequence[float],
    seconds: int,
    *,
    flows_each: int = 1,
    sizes: Sequence[float] = (),
    starts_within: float = 10,
    warmup: int = 0,
) -> Setup:
    """A host for each round trip, whose flows start at random. The buffer is the least of those."""
    hosts = [f"h{n}" for n in range(len(rtts_ms))]
    mtus = [round(size) - _ETHERNET_BYTES for size in sizes or [1000] * len(hosts)]
    access = f"{2 * mbps * flows_each}Mbit"
    network = {
        "duration": f"{seconds}s",
        "warmup": f"{warmup}s",
        "mtu": max(mtus),
        "topology.rate": f"{mbps}Mbit",
        "topology.access.rate": f"{2 * mbps}Mbit",
        "topology.buffer": f"{min(rtts_ms)}ms",
        "hosts": hosts,
        "links": [
            {"ends": [host, "s1"], "rate": access, "delay": f"{rtt / 2:.6f}ms", "mtu": mtu}
            for host, rtt, mtu in zip(hosts, rtts_ms, mtus, strict=True)
        ],
    }

    def drawn(random: Random) -> Overrides:
        flow = {"to": "receiver", "sender": "mcp"}
        starts = ((host, random.uniform(0, starts_within)) for host in hosts * flows_each)
        return {"flows": [flow | {"from": host, "start": f"{at:.6f}s"} for host, at in starts]}

    return Setup(label, "mcp-dumbbell.yaml", network, drawn)


def _stable(setup: Setup) -> Range:
    end = float(str(setup.overrides["duration"]).removesuffix("s"))
    return end - _STABLE_FOR, end


def _stable_utilisation(setups: Sequence[Setup], busy: Range) -> AllOf:
    published = between(*busy, UTILISATION)
    parts = [Figure(s.label, [s], utilisation(span=_stable(s)), published) for s in setups]
    return AllOf("stable utilisation (%)", parts)


def _sweep(setups: Sequence[Setup], fair: Range, busy: Range, peak: Range) -> Claims:
    parts = [Figure(s.label, [s], fairness(_stable(s)), between(*fair, SHARE)) for s in setups]
    yield AllOf("stable fairness", parts)
    yield _stable_utilisation(setups, busy)
    yield Figure("peak queue (packets)", setups, peak_queue(), between(*peak, QUEUE))


# A run lasts until the last flow's seven cycles are over, and its rates have been stable for 10 s.


@experiment("mcp-capacity", "twenty flows on 20 and 100 Mb/s (3.3.3)", seeds=FIVE_SEEDS)
def capacity() -> Claims:
    rtts = evenly(20, 100, 20)
    setups = [
        _point(f"{mbps} Mb/s", mbps, rtts, seconds) for mbps, seconds in ((20, 60), (100, 140))
    ]
    return _sweep(setups, (0.776, 0.886), (92.4, 97), (9.4, 12.6))


@experiment("mcp-flows", "50 and 600 flows on 200 Mb/s (3.3.3)")
def population() -> Claims:
    whole_runs = []
    for flows, seconds, peak, stable_peak in ((50, 110, 17.8, 6.2), (600, 48, 931.4, 152.8)):
        label = f"{flows} flows"
        whole, end = (
            _point(label, 200, [60], seconds, flows_each=flows, warmup=warmup)
            for warmup in (0, seconds - _STABLE_FOR)
        )
        whole_runs.append(whole)
        yield Figure(f"{label}, peak queue (packets)", [whole], peak_queue(), near(peak, _PEAK))
        yield Figure(
            f"{label}, stable peak (packets)", [end], peak_queue(), near(stable_peak, _PEAK)
        )
    yield _stable_utilisation(whole_runs, (89.6, 96.8))
    yield Figure("loss (%)", whole_runs, loss(), NONE)


@experiment("mcp-rtt", "ten flows with round trips from 20 ms up (3.3.4)")
def rtt_sweep() -> Claims:
    setups = [_point(f"up to {ms} ms", 50, evenly(20, ms, 10), 150) for ms in (20, 100, 300)]
    return _sweep(setups, (0.88, 0.934), (95.8, 96.2), (7.2, 11))


@experiment(
    "mcp-packet-size", "five flows with packets of 590 to 1500 bytes (3.3.4)", seeds=FIVE_SEEDS
)
def packet_size() -> Claims:
    rtts = evenly(20, 100, 5)
    setups = [
        _point(f"from {size} bytes", 50, rtts, 250, sizes=evenly(size, 1500, 5), starts_within=5)
        for size in (590, 1500)
    ]
    return _sweep(setups, (0.742, 0.93), (96.2, 97), (4.4, 5))


@experiment("mcp-moving-bottleneck", "the bottleneck moves along a chain (3.3.6)")
def moving_bottleneck() -> Claims:
    chain = [Setup("chain", "mcp-chain.yaml")]
    phases = {"two": (280, 300), "three": (380, 400), "four": (580, 600)}
    fair = [Figure(f"{n} flows", chain, fairness(at), near(1, SHARE)) for n, at in phases.items()]
    yield AllOf("fairness of two, three and four flows", fair)


EXPERIMENTS = (
    three_flows,
    capacity,
    population,
    rtt_sweep,
    packet_size,
    against_tcp,
    moving_bottleneck,
)
