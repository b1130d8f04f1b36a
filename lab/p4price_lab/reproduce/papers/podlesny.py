"""Podlesny's services without pricing: RD and S-RD, calls over RD, and TMD."""

from collections.abc import Mapping
from operator import sub

from p4price_lab.reproduce.class_measures import (
    class_loss,
    class_ratio,
    longest_wait,
    mean_mos,
    part_of_bound,
    web_goodput,
)
from p4price_lab.reproduce.experiment import (
    Claims,
    Contrast,
    Figure,
    Ordering,
    Paper,
    Setup,
    experiment,
)
from p4price_lab.reproduce.measures import goodput, rate_ratio, utilisation
from p4price_lab.reproduce.papers import mcp
from p4price_lab.reproduce.papers.overrides import DROP_TAIL, each_flow
from p4price_lab.reproduce.tolerances import (
    EXACT,
    QUEUE,
    SHARE,
    UNPUBLISHED,
    UTILISATION,
    above,
    below,
    between,
    near,
    points,
)

_SERVICES = {"RD": "rd", "S-RD": "srd"}
_HALF_LENGTH = {"duration": "30s", "warmup": "10s"}
_FULL = near(100, UTILISATION)
_KEPT = below(100, EXACT)
_PER_FLOW = rate_ratio("r-*", "d-*")
_D_LOSS = class_loss("delay")
_BURSTS = "Our senders' bursts overflow a short class D buffer, which then runs dry."


def _served(service: str, label: str, file: str, overrides: Mapping[str, object]) -> Setup:
    return Setup(label, file, {"topology.queue.service": _SERVICES[service], **overrides})


@experiment("rd", "100 + 100 flows each way (4.6.2)")
def simple() -> Claims:
    setups = [_served(service, service, "rd-simple.yaml", {}) for service in _SERVICES]
    # The one check that Reno over our transport can stand for a whole TCP.
    tcp = _HALF_LENGTH | each_flow(transport=None, min_window=None)
    for setup in (*setups, _served("RD", "RD, ns-3's TCP", "rd-simple.yaml", tcp)):
        rows = {
            "utilisation (%)": (utilisation(), _FULL),
            "R : D per flow": (_PER_FLOW, near(2, SHARE)),
            "R's longest wait (ms)": (longest_wait("rate"), near(375, SHARE)),
            "D's longest wait (ms)": (longest_wait("delay"), below(10, EXACT)),
            "D's loss (%)": (_D_LOSS, between(5, 8, QUEUE)),
        }
        for name, (measure, published) in rows.items():
            yield Figure(f"{setup.label}, {name}", [setup], measure, published)


@experiment("rd-bound", "d from 3 to 15 ms (4.6.3)", known_misses=_BURSTS)
def bound() -> Claims:
    for service in _SERVICES:
        setups = [
            _served(
                service, f"{d} ms", "rd-simple.yaml", _HALF_LENGTH | {"topology.queue.d": f"{d}ms"}
            )
            for d in (3, 7, 15)
        ]
        yield Figure(f"{service}, R : D per flow", setups, _PER_FLOW, near(2, SHARE))
        yield Figure(f"{service}, D's longest wait (% of d)", setups, part_of_bound(), _KEPT)
        yield Figure(f"{service}, D's loss at 3 ms (%)", setups[:1], _D_LOSS, near(8, QUEUE))
        yield Figure(f"{service}, D's loss at 15 ms (%)", setups[-1:], _D_LOSS, near(5, QUEUE))
        yield Ordering(f"{service}, D's loss", setups, _D_LOSS)


@experiment(
    "rd-capacity",
    "1 to 400 Mb/s, with web traffic (4.6.3)",
    known_misses="Class R's transfers last longer, so it has more flows than class D.",
)
def capacity() -> Claims:
    speeds = {f"{mbps} Mb/s": {"topology.rate": f"{mbps}Mbit"} for mbps in (1, 10, 100, 400)}
    speeds["400 Mb/s"] |= {"duration": "15s", "warmup": "7s"}
    for service in _SERVICES:
        setups = [_served(service, label, "rd-web.yaml", speed) for label, speed in speeds.items()]
        slowest, *others = setups
        yield Figure(f"{service}, R : D from 10 Mb/s", others, class_ratio(), near(2, SHARE))
        # The paper's class D all but shuts down there.
        yield Figure(f"{service}, R : D at 1 Mb/s", [slowest], class_ratio(), above(2.4, EXACT))
        yield Figure(f"{service}, D's longest wait (% of d)", setups, part_of_bound(), _KEPT)
        yield Ordering(f"{service}, D's loss", setups, _D_LOSS)


# When each step ends, with its flows in class R and in class D.
_STEPS = {
    40: (100, 50),
    60: (100, 100),
    80: (100, 20),
    100: (100, 100),
    160: (20, 100),
    180: (100, 100),
}
_SETTLED = 15  # the seconds at the end of a step that are judged


@experiment("rd-steps", "sudden changes in the flows, RD and S-RD (4.6.5)", known_misses=_BURSTS)
def steps() -> Claims:
    setups = [_served(service, service, "rd-steps.yaml", {}) for service in _SERVICES]
    for end, (rate, delay) in _STEPS.items():
        span, step = (end - _SETTLED, end), f"{rate} + {delay} flows to {end} s"
        published = near(2 * rate / delay, SHARE)  # Eq. 4.5. The text rounds 0.4 to a half.
        yield Figure(f"{step}, R : D", setups, class_ratio(span=span), published)
        yield Figure(
            f"{step}, D's loss (%)", setups, class_loss("delay", span=span), below(10, EXACT)
        )
    for span in ((5, 100), (145, 180)):
        yield Figure(
            "utilisation, {}–{} s (%)".format(*span), setups, utilisation(span=span), _FULL
        )
    alone = utilisation(span=(100, 140))
    yield Figure("utilisation, class D alone (%)", setups, alone, below(97, EXACT))
    yield Figure("D's longest wait (% of d)", setups, part_of_bound(), _KEPT)


def _adopted(service: str, per_cent: int) -> Setup:
    in_delay = 250 * per_cent // 100
    counts = {"r": 250 - in_delay, "d": in_delay}
    overrides = {f"flows.{c}-{end}.count": n for end in ("far", "near") for c, n in counts.items()}
    queue = {"links.y1-y2.queue.service": _SERVICES[service]}
    return Setup(f"{per_cent}%", "rd-deployment.yaml", {**overrides, **queue})


@experiment(
    "rd-deployment",
    "10% to 90% of flows in class D, behind a legacy provider (4.6.6)",
    known_misses="At 90%, class R's packets wait for longer than its flows stay counted.",
)
def deployment() -> Claims:
    for service in _SERVICES:
        rising = [_adopted(service, per_cent) for per_cent in (10, 50, 90)]
        yield Ordering(f"{service}, an R flow's rate", rising[::-1], goodput("r-*"))
        yield Ordering(f"{service}, a D flow's rate", rising[::-1], goodput("d-*"))
        yield Ordering(f"{service}, D's loss", rising, class_loss("delay", "y1-y2"))
        yield Figure(f"{service}, D's longest wait (% of d)", rising, part_of_bound("y1-y2"), _KEPT)


@experiment("rd-voice", "100 calls, against drop-tail (4.7)")
def voice() -> Claims:
    rd, plain = Setup("RD", "rd-voice.yaml"), Setup("drop-tail", "rd-voice.yaml", DROP_TAIL)
    yield Figure("RD, MOS", [rd], mean_mos, near(4.16, points(0.16)))
    yield Figure("drop-tail, MOS", [plain], mean_mos, near(2.97, points(0.16)))
    yield Contrast("MOS gained", rd, plain, mean_mos, above(1.19, points(0.39)), sub)
    yield Contrast("long flows' gain (%)", rd, plain, goodput("r-*"), near(0, points(5)))


@experiment("tmd", "web transfers, against drop-tail (5.4.3)")
def tmd() -> Claims:
    for window, web, long in (
        (1, above(20, points(5)), near(0, points(5))),
        (10, UNPUBLISHED, UNPUBLISHED),
    ):
        start, name = {"flows.web.initial_window": window}, f"initial window {window}"
        tmd = Setup(f"TMD, {name}", "tmd.yaml", start)
        plain = Setup(f"drop-tail, {name}", "tmd.yaml", start | DROP_TAIL)
        yield Contrast(f"{name}, web goodput's gain (%)", tmd, plain, web_goodput, web)
        yield Contrast(f"{name}, long flows' gain (%)", tmd, plain, goodput("long-*"), long)


PAPER = Paper(
    "podlesny",
    "M. Podlesny, Networking Mechanisms for Delay-Sensitive Applications",
    [*mcp.EXPERIMENTS, simple, bound, capacity, steps, deployment, voice, tmd],
)
