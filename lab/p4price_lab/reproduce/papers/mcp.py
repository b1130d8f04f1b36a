"""MCP, from chapter 3 of Podlesny's dissertation."""

from p4price_lab.reproduce.experiment import Claims, Figure, Measure, Setup, experiment
from p4price_lab.reproduce.measures import utilisation
from p4price_lab.reproduce.papers.overrides import DROP_TAIL, each_flow
from p4price_lab.reproduce.sender_measures import fairness, peak_queue, time_stable
from p4price_lab.reproduce.tolerances import (
    EXACT,
    QUEUE,
    SHARE,
    UTILISATION,
    above,
    below,
    between,
    near,
)


@experiment("mcp-three-flows", "three flows converge to constant rates (3.3.2)", seeds=(1, 2))
def three_flows() -> Claims:
    three, stable = [Setup("three flows", "mcp-dumbbell.yaml")], (400, 800)
    yield Figure("time in the stable mode (%)", three, time_stable(stable), above(99, EXACT))
    yield Figure("stable utilisation (%)", three, utilisation(span=stable), near(97, UTILISATION))
    yield Figure("stable fairness", three, fairness(stable), near(0.91, SHARE))
    yield Figure("peak queue (packets)", three, peak_queue(), below(7, EXACT))


def _dumbbell(rtts_ms: list[float], starts_over: float, duration: float) -> dict[str, object]:
    return {
        "duration": f"{duration}s",
        "topology.rtts": [f"{rtt:.6g}ms" for rtt in rtts_ms],
        **each_flow(count=len(rtts_ms), stagger=f"{starts_over}s"),
    }


@experiment(
    "mcp-tcp",
    "five flows' queue under MCP and under TCP (3.3.5)",
    known_misses="Smoothing ends one step under a load of 98%, which with five flows is 96% or "
    "more. We do not know why the paper's run rests lower.",
)
def against_tcp() -> Claims:
    five, stable = _dumbbell([20, 40, 60, 80, 100], 5, 200), (150, 200)
    reno = each_flow(sender="reno", transport="udp", paced=False) | DROP_TAIL
    mcp = [Setup("MCP", "mcp-dumbbell.yaml", five)]
    tcp = [Setup("TCP", "mcp-dumbbell.yaml", five | reno)]
    yield Figure("MCP, peak queue (packets)", mcp, peak_queue(), below(6, QUEUE))
    yield Figure("TCP, peak queue (packets)", tcp, peak_queue(), near(50, QUEUE))
    yield Figure(
        "MCP, stable utilisation (%)", mcp, utilisation(span=stable), near(92, UTILISATION)
    )


@experiment("mcp-rtt", "ten flows with round trips from 20 ms up (3.3.4)")
def rtt_sweep() -> Claims:
    # The paper's 120 s end as the last flow's seven cycles do, so these runs last 150 s.
    fast = {"topology.rate": "50Mbit", "topology.access.rate": "100Mbit"}
    stable = (135, 150)
    for longest in (20, 100, 200, 300):
        rtts = [20 + (longest - 20) * step / 9 for step in range(10)]
        setup = [Setup(f"{longest} ms", "mcp-dumbbell.yaml", _dumbbell(rtts, 10, 150) | fast)]
        for label, measure, published in (
            ("fairness", fairness(stable), between(0.88, 0.934, SHARE)),
            ("utilisation (%)", utilisation(span=stable), between(95.8, 96.2, UTILISATION)),
            ("peak queue (packets)", peak_queue(), below(11, QUEUE)),
        ):
            yield Figure(f"up to {longest} ms, {label}", setup, measure, published)


def _lead(link: str, other: str, span: tuple[float, float]) -> Measure:
    return lambda run: utilisation(link, span)(run) - utilisation(other, span)(run)


@experiment("mcp-moving-bottleneck", "the bottleneck moves along a chain (3.3.6)")
def moving_bottleneck() -> Claims:
    chain = [Setup("chain", "mcp-chain.yaml")]
    before, after = _lead("s1-s2", "s2-s3", (100, 300)), _lead("s2-s3", "s1-s2", (320, 600))
    yield Figure("until 300 s, first link busier by (points)", chain, before, above(0, EXACT))
    yield Figure("after, second link busier by (points)", chain, after, above(0, EXACT))
    # The paper shows these rates only in a plot. This is the least fairness that it ever measures.
    fair = above(0.742, EXACT)
    yield Figure("fairness of two flows", chain, fairness((280, 300)), fair)
    yield Figure("fairness of three", chain, fairness((380, 400)), fair)
    yield Figure("fairness of four", chain, fairness((580, 600)), fair)


EXPERIMENTS = (three_flows, against_tcp, rtt_sweep, moving_bottleneck)
