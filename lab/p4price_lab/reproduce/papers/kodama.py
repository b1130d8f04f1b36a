"""Kodama's TCP Symbiosis. The thesis gives trends and few numbers."""

from operator import truediv

from p4price_lab.reproduce.experiment import (
    FIVE_SEEDS,
    AllOf,
    Claims,
    Contrast,
    Figure,
    Kind,
    Ordering,
    Overrides,
    Paper,
    Setup,
    experiment,
)
from p4price_lab.reproduce.measures import goodput, loss, mean_delay, mean_of, utilisation
from p4price_lab.reproduce.papers.overrides import each_flow
from p4price_lab.reproduce.sender_measures import (
    estimate_error,
    fairness,
    longest_least_rtt,
    timed_out_after,
)
from p4price_lab.reproduce.tolerances import (
    EXACT,
    NONE,
    QUEUE,
    SHARE,
    UTILISATION,
    above,
    below,
    factor,
    near,
)
from p4price_lab.results.figures.run import Run

_FULL = near(100, UTILISATION)


@experiment("symbiosis-two-flows", "two flows converge with no loss (Fig. 3)")
def two_flows() -> Claims:
    for source, law, kind in (("inline", "none", Kind.NUMBER), ("switch", "bandwidth", Kind.OWN)):
        setup = [Setup(source, "symbiosis.yaml", {"topology.queue": {"law": law}})]
        for label, measure, published in (
            ("utilisation alone (%)", utilisation(span=(5, 10)), _FULL),
            ("fairness of two", fairness((60, 80)), near(1, factor(1.05))),
            ("loss (%)", loss(), NONE),
        ):
            yield Figure(f"{source}, {label}", setup, measure, published, kind)


@experiment("symbiosis-estimator", "the inline estimate of the available bandwidth (our own test)")
def estimator() -> Claims:
    # With gamma near 1 hardly any queue stands, so the estimates come from the trains.
    forms = {"": {}, ", gamma 0.999": {"flows.flow.gamma": 0.999, "flows.flow.adaptive": False}}
    for form, keys in forms.items():
        for load in (20, 50, 80):
            label = f"{load}% cross traffic{form}"
            cross = {"flows.cross.rate": f"{20 * load / 100:g}Mbit"}
            setup = [Setup(label, "symbiosis-estimator.yaml", cross | keys)]
            error = estimate_error(20e6 * (1 - load / 100))
            yield Figure(f"{label}, mean error (%)", setup, error, below(15, QUEUE), Kind.OWN)


@experiment("symbiosis-reno", "against Reno, at round trips of 30 and 150 ms (Fig. 5)")
def against_reno() -> Claims:
    reno = {"flows.flow.sender": "reno", "flows.flow.adaptive": None, "flows.flow.paced": False}
    ours_near, ours_far, reno_near, reno_far = (
        Setup(f"{name} at {ms} ms", "symbiosis-reno.yaml", {"topology.rtts": f"{ms}ms", **keys})
        for name, keys in (("Symbiosis", {}), ("Reno", reno))
        for ms in (30, 150)
    )
    rate, label = goodput("flow"), "Symbiosis, goodput at 150 ms over 30 ms"
    yield Contrast(label, ours_far, ours_near, rate, near(1, SHARE), truediv)
    yield Ordering("goodput (Mb/s)", [reno_near, reno_far], rate, SHARE)
    yield Ordering("goodput (Mb/s)", [ours_far, reno_far], rate, SHARE)


@experiment("symbiosis-noise", "gamma against noise in the measurements (Figs. 6 to 8)")
def in_noise() -> Claims:
    adaptive, low, high = (
        [
            Setup(f"{name} at {noise}", "symbiosis-noise.yaml", each_flow(noise=noise, **keys))
            for noise in ("1.25%", "5%", "10%")
        ]
        for name, keys in (
            ("adaptive", {}),
            ("0.5", {"adaptive": False, "gamma": 0.5}),
            ("0.95", {"adaptive": False}),
        )
    )
    yield Figure("adaptive gamma, utilisation (%)", adaptive, utilisation(), _FULL)
    yield Figure("gamma 0.5, utilisation (%)", low, utilisation(), _FULL)
    for name, others in (("0.95", high), ("the adaptive gamma", adaptive)):
        longer = [Ordering("queue", pair, mean_delay()) for pair in zip(low, others, strict=True)]
        yield AllOf(f"the queue (ms) is longer with 0.5 than with {name}", longer)
    yield Ordering("queue (ms)", adaptive[::-1], mean_delay())
    # The thesis puts the cost of 0.95 down to "the larger noise".
    yield Ordering("utilisation (%)", [adaptive[-1], high[-1]], utilisation(), UTILISATION)


def _swinging(m: float, keys: Overrides, label: str = "") -> Setup:
    return Setup(f"m = {m}{label}", "symbiosis-change.yaml", {"flows.flow.oscillation": m, **keys})


@experiment(
    "symbiosis-oscillation", "its size, with steady traffic (Figs. 12, 13)", seeds=FIVE_SEEDS
)
def oscillation() -> Claims:
    steady = {"duration": "20s", "flows.surge.rate": "20Mbit", "flows.surge.start": "0s"}
    setups = [_swinging(m, steady) for m in (0, 0.1, 0.3, 0.5)]
    yield Ordering("utilisation (%)", setups, utilisation(), UTILISATION)
    yield Figure("up to m = 0.3, loss (%)", setups[:-1], loss(), NONE)
    yield Figure("m = 0.5, loss (%)", setups[-1:], loss(), above(0, EXACT))


_DROP, _RISE = 6, 26  # seconds


def _lossless(run: Run) -> float:
    return 100.0 * (loss()(run) == 0)


@experiment(
    "symbiosis-change",
    "a sudden drop and rise in bandwidth (Figs. 10, 14 to 16)",
    seeds=FIVE_SEEDS,
    known_misses="The buffer fills before one measurement has seen the drop, whatever the "
    "oscillation.",
)
def change() -> Claims:
    steady, swinging = _swinging(0, {}), _swinging(0.3, {})
    timed_out, after_drop = timed_out_after(_DROP), utilisation(span=(_DROP, _RISE))
    # The thesis shows one run of each, and says that the outcome is a matter of chance.
    yield Figure("m = 0, runs with a timeout (%)", [steady], timed_out, above(50, EXACT))
    yield Figure("m = 0.3, runs with no loss (%)", [swinging], _lossless, above(0, EXACT))
    for setup, busy in ((steady, 75), (swinging, 99)):
        label = f"{setup.label}, utilisation after the drop (%)"
        yield Figure(label, [setup], after_drop, near(busy, UTILISATION))
    yield Ordering("runs with a timeout (%)", [steady, swinging], timed_out)
    refill = utilisation(span=(_RISE, _RISE + 2))
    yield Ordering("use of the 2 s after the rise (%)", [swinging, steady], refill, UTILISATION)
    buffers = [
        _swinging(0.3, {"duration": "12s", "topology.buffer": f"{size}p"}, f", {size} packets")
        for size in (250, 4000)
    ]
    yield Ordering("runs with a timeout (%)", buffers, timed_out)


@experiment(
    "symbiosis-joiners", "late joiners and the least round trip (Figs. 11, 17)", seeds=FIVE_SEEDS
)
def joiners() -> Claims:
    steady, swinging = (
        Setup(f"m = {m}", "symbiosis-joiners.yaml", {"flows.flow.oscillation": m}) for m in (0, 0.3)
    )
    # The thesis has unfairness from the fourth flow on. Each is given 100 s to settle.
    spans = {f"{n} flows": (200 * n - 100, 200 * n) for n in range(4, 11)}
    for name, measure, published, ranked in (
        ("fairness", fairness, near(1, SHARE), [swinging, steady]),
        ("worst tau (ms)", longest_least_rtt, near(120, factor(1.05)), [steady, swinging]),
    ):
        parts = [Figure(n, [swinging], measure(span), published) for n, span in spans.items()]
        yield AllOf(f"m = 0.3, {name}", parts)
        yield Ordering(f"mean of {name}", ranked, mean_of(*map(measure, spans.values())))


PAPER = Paper(
    "kodama",
    "M. Kodama, Increasing robustness to environmental changes for congestion control mechanisms",
    [two_flows, estimator, against_reno, in_noise, oscillation, change, joiners],
)
