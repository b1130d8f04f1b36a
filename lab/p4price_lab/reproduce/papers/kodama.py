"""Kodama's TCP Symbiosis. The thesis gives trends and few numbers, so most limits are our own."""

from p4price_lab.reproduce.experiment import Claims, Figure, Ordering, Paper, Setup, experiment
from p4price_lab.reproduce.measures import loss, mean_delay, utilisation
from p4price_lab.reproduce.papers.overrides import each_flow
from p4price_lab.reproduce.sender_measures import (
    estimate_error,
    fairness,
    longest_least_rtt,
    timed_out,
)
from p4price_lab.reproduce.tolerances import EXACT, SHARE, UTILISATION, above, below, factor, near

_MANY_SEEDS = tuple(range(1, 21))
_NONE = near(0, EXACT)


@experiment("symbiosis-two-flows", "two flows converge with no loss (Fig. 3)")
def two_flows() -> Claims:
    for source, law in (("inline", "none"), ("switch", "bandwidth")):
        setup = [Setup(source, "symbiosis.yaml", {"topology.queue": {"law": law}})]
        for label, measure, published in (
            ("utilisation alone (%)", utilisation(span=(5, 10)), near(100, UTILISATION)),
            ("fairness of two", fairness((60, 80)), near(1, factor(1.05))),
            ("loss (%)", loss(), _NONE),
        ):
            yield Figure(f"{source}, {label}", setup, measure, published)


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
            yield Figure(f"{label}, mean error (%)", setup, error, below(15, EXACT))


@experiment(
    "symbiosis-noise",
    "gamma against noise in the measurements (Figs. 6 to 8)",
    known_misses="In the least noise a fixed gamma of 0.95 also fills the link, so the two tie.",
)
def in_noise() -> Claims:
    for noise in ("1.25%", "2.5%", "5%", "10%"):
        adaptive, low, high = (
            Setup(f"{name} at {noise}", "symbiosis-noise.yaml", each_flow(noise=noise, **keys))
            for name, keys in (
                ("adaptive", {}),
                ("0.5", {"adaptive": False, "gamma": 0.5}),
                ("0.95", {"adaptive": False}),
            )
        )
        for setup in (adaptive, low):
            label = f"{setup.label}, utilisation (%)"
            yield Figure(label, [setup], utilisation(), near(100, UTILISATION))
        yield Ordering("queue", [low, adaptive], mean_delay())
        yield Ordering("utilisation", [adaptive, high], utilisation())


def _with_and_without(file: str) -> list[Setup]:
    return [Setup(f"m = {m}", file, {"flows.flow.oscillation": m}) for m in (0, 0.3)]


@experiment(
    "symbiosis-change",
    "a sudden drop and rise in bandwidth (Figs. 10, 13, 14)",
    seeds=_MANY_SEEDS,
    known_misses="Our transport repairs a burst of loss with no timeout. The buffer fills before "
    "one measurement has seen the drop. Our estimator finds the rise within a second either way, "
    "which leaves only the oscillation's cost.",
)
def change() -> Claims:
    steady, swinging = _with_and_without("symbiosis-change.yaml")
    yield Figure("m = 0, runs with a timeout (%)", [steady], timed_out, above(50, EXACT))
    yield Figure("m = 0.3, runs with a timeout (%)", [swinging], timed_out, below(50, EXACT))
    yield Figure("m = 0.3, loss (%)", [swinging], loss(), _NONE)
    yield Ordering("loss", [steady, swinging], loss())
    yield Ordering("use of the 2 s after the rise", [swinging, steady], utilisation(span=(12, 14)))
    yield Ordering("utilisation before the drop", [steady, swinging], utilisation(span=(4, 6)))


@experiment(
    "symbiosis-joiners",
    "late joiners and the least round trip (Figs. 11, 17)",
    seeds=_MANY_SEEDS,
    known_misses="On a full link a flow measures its own rate, so each swing fades only slowly. "
    "The thesis does not give this run's m.",
)
def joiners() -> Claims:
    steady, swinging = _with_and_without("symbiosis-joiners.yaml")
    yield Figure("m = 0, fairness", [steady], fairness(), below(1 / SHARE.factor, EXACT))
    yield Figure("m = 0.3, fairness", [swinging], fairness(), near(1, SHARE))
    yield Figure("m = 0.3, worst tau (ms)", [swinging], longest_least_rtt, near(120, factor(1.05)))
    yield Ordering("worst tau", [steady, swinging], longest_least_rtt)
    yield Ordering("fairness", [swinging, steady], fairness())


PAPER = Paper(
    "kodama",
    "M. Kodama, Increasing robustness to environmental changes for congestion control mechanisms",
    [two_flows, estimator, in_noise, change, joiners],
)
