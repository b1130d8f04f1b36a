"""RD and S-RD, from chapter 4 of Podlesny's dissertation. Each runs the version that it plots."""

from collections.abc import Sequence

from p4price_lab.reproduce.class_measures import (
    class_loss,
    class_ratio,
    class_utilisation,
    longest_wait,
    mean_mos,
    part_of_bound,
)
from p4price_lab.reproduce.experiment import (
    AllOf,
    Claims,
    Contrast,
    Figure,
    Kind,
    Ordering,
    Overrides,
    Setup,
    experiment,
)
from p4price_lab.reproduce.measures import (
    BOTTLENECK,
    goodput,
    loss,
    rate_ratio,
    utilisation,
)
from p4price_lab.reproduce.papers.overrides import DROP_TAIL, evenly
from p4price_lab.reproduce.tolerances import (
    EXACT,
    QUEUE,
    SHARE,
    UTILISATION,
    Band,
    above,
    below,
    between,
    near,
    never_above,
    points,
)

_STATELESS = {"topology.queue.service": "srd"}
_HALF_LENGTH = {"duration": "30s", "warmup": "10s"}
_FULL = near(100, UTILISATION)
_TWICE = near(2, SHARE)
_PER_FLOW = rate_ratio("r-*", "d-*")
_D_LOSS = class_loss("delay")
_Z, _Y = "z1-y1", "y1-y2"


def _keeps_d(setups: Sequence[Setup], links: Sequence[str] = (BOTTLENECK,)) -> AllOf:
    parts = [Figure(link, setups, part_of_bound(link), never_above(100, EXACT)) for link in links]
    return AllOf("D's longest wait (% of d)", parts)


@experiment("rd", "100 + 100 flows each way, with NewReno and paced TCP in class D (4.6.2)")
def simple() -> Claims:
    pacing = {f"flows.{name}.paced": True for name in ("d", "back-d")}
    both = [Setup("NewReno", "rd-simple.yaml"), Setup("paced", "rd-simple.yaml", pacing)]
    yield Figure("utilisation (%)", both, utilisation(), _FULL)
    yield Figure("R : D per flow", both, _PER_FLOW, _TWICE)
    yield Figure("R's longest wait (ms)", both, longest_wait("rate"), near(375, SHARE))
    yield _keeps_d(both)
    yield Ordering("D's loss (%)", both[::-1], _D_LOSS)


@experiment(
    "rd-bound",
    "d from 3 to 15 ms (4.6.3)",
    known_misses="NewReno's bursts overflow a short class D buffer, which then runs dry. In "
    "ns-2 they do the same.",
)
def bound() -> Claims:
    keys = _STATELESS | _HALF_LENGTH
    setups = [
        Setup(f"{d} ms", "rd-simple.yaml", keys | {"topology.queue.d": f"{d}ms"})
        for d in (3, 7, 15)
    ]
    yield Figure("R : D per flow", setups, _PER_FLOW, _TWICE)
    yield _keeps_d(setups)
    yield Figure("D's loss at 3 ms (%)", setups[:1], _D_LOSS, near(8, QUEUE))
    yield Figure("D's loss at 15 ms (%)", setups[-1:], _D_LOSS, near(5, QUEUE))
    yield Ordering("D's loss (%)", setups, _D_LOSS)


@experiment("rd-capacity", "1 to 400 Mb/s, with web traffic (4.6.3)")
def capacity() -> Claims:
    slowest, *others = setups = [
        Setup(f"{mbps} Mb/s", "rd-web.yaml", _STATELESS | {"topology.rate": f"{mbps}Mbit"})
        for mbps in (1, 10, 100, 400)
    ]
    yield Figure("R : D, from 10 Mb/s", others, class_ratio(), _TWICE)
    yield _keeps_d(setups)
    yield Ordering("R : D", [slowest, others[0]], class_ratio(), SHARE)
    yield Ordering("D's loss (%)", setups, _D_LOSS)


@experiment("rd-web", "1 to 400 web transfers a second in each class (4.6.5)")
def web_load() -> Claims:
    setups = [
        Setup(f"{n}/s", "rd-web.yaml", _STATELESS | {f"flows.web-{c}.arrivals": n for c in "rd"})
        for n in (400, 50, 1)
    ]
    yield Figure("R : D", setups, class_ratio(), _TWICE)
    yield _keeps_d(setups)
    yield Ordering("D's loss (%)", setups, _D_LOSS)


def _with_more(service_class: str) -> Setup:
    names = [f"{way}{service_class}-{end}" for way in ("", "back-") for end in ("far", "near")]
    counts = {f"flows.{name}.count": 200 for name in names}
    return Setup(f"4 × {service_class.upper()}", "rd-complex.yaml", counts)


@experiment("rd-population", "four times the flows in either class, over two links (4.6.3)")
def population() -> Claims:
    equal, more_r, more_d = Setup("equal", "rd-complex.yaml"), _with_more("r"), _with_more("d")
    links = (_Z, _Y)
    shifts = [Ordering(link, [more_r, equal, more_d], class_ratio(link), SHARE) for link in links]
    yield AllOf("R : D follows the numbers of flows", shifts)
    for more in (more_r, more_d):
        rises = [Ordering(link, [more, equal], class_loss("delay", link)) for link in links]
        yield AllOf(f"D's loss (%) rises with {more.label}", rises)


def _up_to(longest_ms: int) -> Setup:
    delays = {
        f"links.{pool}{n}-{switch}.delay": f"{rtt / 2 - core_ms:g}ms"
        for pool, switch, core_ms in (("h", "z1", 30), ("k", "y1", 10))
        for n, rtt in enumerate(evenly(64, longest_ms, 5), 1)
    }
    return Setup(f"{longest_ms} ms", "rd-complex.yaml", delays)


@experiment("rd-rtt", "the longest round trip from 80 ms to 1.5 s, over two links (4.6.4)")
def round_trips() -> Claims:
    setups = [_up_to(ms) for ms in (80, 300, 1500)]
    yield Figure("R : D per flow", setups, _PER_FLOW, _TWICE)
    yield _keeps_d(setups, (_Z, _Y))
    falls = [Ordering(link, setups, class_loss("delay", link)) for link in (_Z, _Y)]
    yield AllOf("D's loss (%) falls as round trips grow", falls)


def _sized(r_bytes: int, d_bytes: int) -> Setup:
    """Each class has ten hosts of its own, whose links' MTU sets its packets' size."""
    links = [
        {"ends": [f"{name}host{n}", "s1"], "delay": f"{rtt / 2:.3f}ms", "mtu": size - 14}
        for name, size in (("r", r_bytes), ("d", d_bytes))
        for n, rtt in enumerate(evenly(104, 300, 10))
    ]
    keys: Overrides = {
        "mtu": max(r_bytes, d_bytes) - 14,
        "hosts": [f"{name}host{n}" for name in "rd" for n in range(10)],
        "links": links,
        **{f"flows.{name}.from": f"{name}host*" for name in "rd"},
        **{f"flows.back-{name}.to": f"{name}host*" for name in "rd"},
    }
    return Setup(
        f"R {r_bytes}, D {d_bytes}", "rd-simple.yaml", {**_STATELESS, **_HALF_LENGTH, **keys}
    )


@experiment("rd-packet-size", "packets of 590 to 1500 bytes in either class (4.6.4)")
def packet_size() -> Claims:
    by_d, by_r = [_sized(1000, n) for n in (1500, 590)], [_sized(n, 1000) for n in (1500, 590)]
    yield _keeps_d(by_d + by_r)
    yield Ordering("D's loss (%)", by_d, _D_LOSS)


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


@experiment(
    "rd-steps",
    "sudden changes in the flows (4.6.5)",
    known_misses="NewReno's bursts overflow a short class D buffer, which then runs dry. In "
    "ns-2 they do the same.",
)
def steps() -> Claims:
    rd = [Setup("RD", "rd-steps.yaml")]
    spans = {end: (end - _SETTLED, end) for end in _STEPS}
    for end, (rate, delay) in _STEPS.items():
        published = near(2 * rate / delay, SHARE)  # Eq. 4.5. The text rounds 0.4 to a half.
        label = f"{rate} + {delay} flows to {end} s, R : D"
        yield Figure(label, rd, class_ratio(span=spans[end]), published)
    losses = [
        Figure(f"to {end} s", rd, class_loss("delay", span=span), below(10, QUEUE))
        for end, span in spans.items()
    ]
    yield AllOf("D's loss once settled (%)", losses)
    full = near(100, UTILISATION._replace(noise=Band(2)))  # one dip after a step decides it
    busy = [
        Figure(f"{start}–{end} s", rd, utilisation(span=(start, end)), full)
        for start, end in ((5, 100), (145, 180))
    ]
    yield AllOf("utilisation with class R (%)", busy)
    alone = utilisation(span=(100, 140))
    underused = below(_FULL.low, UTILISATION)  # the text gives no figure
    yield Figure("utilisation, class D alone (%)", rd, alone, underused, Kind.OWN)
    yield _keeps_d(rd)


def _adopted(per_cent: int) -> Setup:
    in_delay = 250 * per_cent // 100
    counts = {"r": 250 - in_delay, "d": in_delay}
    overrides = {f"flows.{c}-{end}.count": n for end in ("far", "near") for c, n in counts.items()}
    queue = {f"links.{_Y}.queue.service": "srd"}
    return Setup(f"{per_cent}%", "rd-deployment.yaml", {**overrides, **queue})


@experiment("rd-deployment", "10% to 90% of flows in class D, behind a legacy provider (4.6.6)")
def deployment() -> Claims:
    rising = [_adopted(per_cent) for per_cent in (10, 50, 90)]
    yield Ordering("an R flow's rate (Mb/s)", rising[::-1], goodput("r-*"), SHARE)
    yield Ordering("a D flow's rate (Mb/s)", rising[::-1], goodput("d-*"), SHARE)
    yield Ordering("D's loss (%)", rising, class_loss("delay", _Y))
    yield _keeps_d(rising, (_Y,))


@experiment("rd-voice", "100 calls, against drop-tail (4.7.2, 4.7.3)")
def voice() -> Claims:
    rd, plain = Setup("RD", "rd-voice.yaml"), Setup("drop-tail", "rd-voice.yaml", DROP_TAIL)
    far = Setup("RD, 300 ms", "rd-voice.yaml", {"links.caller-s1.delay": "150ms"})
    crowd = {f"flows.{name}.count": 500 for name in ("r", "back-r")}
    crowded, score = Setup("RD, 500 R flows", "rd-voice.yaml", crowd), points(0.16)
    yield Figure("RD, MOS", [rd], mean_mos, between(4.14, 4.16, score))
    yield Figure("drop-tail, MOS", [plain], mean_mos, between(3.01, 3.13, score))
    yield Figure("RD, a round trip of 300 ms, MOS", [far], mean_mos, above(3.6, score))
    yield Figure("RD, 500 long flows, MOS", [crowded], mean_mos, near(2.5, score))
    yield Figure(
        "RD, R's utilisation (%)", [rd], class_utilisation("rate"), between(82, 87, UTILISATION)
    )
    yield Figure("RD, R's loss (%)", [rd], class_loss("rate"), between(0.32, 0.38, QUEUE))
    yield Figure("drop-tail, loss (%)", [plain], loss(), between(0.32, 0.38, QUEUE))
    yield Contrast("long flows' gain (%)", rd, plain, goodput("r-*"), near(0, points(5)))


EXPERIMENTS = (
    simple,
    capacity,
    population,
    bound,
    round_trips,
    packet_size,
    web_load,
    steps,
    deployment,
    voice,
)
