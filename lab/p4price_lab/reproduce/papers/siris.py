"""Siris, Courcoubetis and Margetis's willingness to pay, under three ways of marking."""

from collections.abc import Mapping
from dataclasses import replace

from p4price_lab.reproduce.experiment import Claims, Figure, Ordering, Paper, Setup, experiment
from p4price_lab.reproduce.measures import (
    delay_deviation,
    longest_delay,
    mean_delay,
    rate_ratio,
    utilisation,
)
from p4price_lab.reproduce.papers.overrides import ONE_SIGNAL, each_flow
from p4price_lab.reproduce.tolerances import EXACT, QUEUE, SHARE, UTILISATION, above, near

_RED = {"law": "red", "min_th": 5, "max_th": 15, "max_p": 0.1, "wq": 0.002}
_VQ = {"law": "vq", "theta": 0.95, "limit": 30}
_LOAD = {"law": "load", "t_avg": "0.5s", "rho0": 0.6, "a": 0.71}
_QUEUES = {"RED": _RED, "load": _LOAD, "VQ": _VQ}
_WEIGHTS = (2, 4, 8)
_RATIO = rate_ratio("heavy", "light")


def _setup(label: str, queue: Mapping[str, object], flows: Mapping[str, object]) -> Setup:
    return Setup(label, "wtp.yaml", {"topology.queue": {**queue, **ONE_SIGNAL}, **flows})


@experiment(
    "wtp-shares",
    "throughput ratio against weight ratio (Figs. 3, 4, 8)",
    known_misses="The paper puts the virtual queue's bias down to bursts, and ours seem fewer.",
)
def shares() -> Claims:
    setups = {
        (form, name, w): _setup(name, queue, each_flow(form=form) | {"flows.heavy.weight": w})
        for form in ("increase", "decrease")
        for name, queue in _QUEUES.items()
        for w in _WEIGHTS
    }
    for (form, name, w), setup in setups.items():
        # With this form, the virtual queue favours heavy flows once the ratio is large.
        favoured = (form, name) == ("increase", "VQ") and w > min(_WEIGHTS)
        published = above(w, EXACT) if favoured else near(w, SHARE)
        yield Figure(f"{form}, {name}, weights {w}:1", [setup], _RATIO, published)
    w = max(_WEIGHTS)
    by_queue = [setups["increase", name, w] for name in ("VQ", "RED")]
    by_form = [replace(setups[form, "VQ", w], label=form) for form in ("increase", "decrease")]
    yield Ordering(f"increase, weights {w}:1", by_queue, _RATIO)
    yield Ordering(f"VQ, weights {w}:1", by_form, _RATIO)

    flows = each_flow(sender="multcp", form=None, k=None)
    multcp = {w: _setup("MulTCP", _RED, flows | {"flows.heavy.weight": w}) for w in _WEIGHTS}
    for w, setup in multcp.items():
        yield Figure(f"MulTCP, RED, weights {w}:1", [setup], _RATIO, above(w, EXACT))
    w = min(_WEIGHTS)
    wtp = replace(setups["increase", "RED", w], label="WTP")
    yield Ordering(f"utilisation, weights {w}:1", [wtp, multcp[w]], utilisation())


# Table 1 gives no number of flows. With 26, the load law's equilibrium is the table's 90%, and
# Fig. 6 has the laws of its last three rows marking alike at one load.
_FLOWS = each_flow(count=13) | {"flows.heavy.start": "0.2s"}
_TABLE_1 = {  # the longest mean first, then the maximum and the standard deviation
    _setup("RED 5–15", _RED, _FLOWS): (26.9, 89.6, 26.4),
    _setup("VQ", _VQ | {"limit": 20}, _FLOWS): (8.6, 39.4, 6.2),
    _setup("load", _LOAD | {"rho0": 0.7, "a": 2}, _FLOWS): (6.3, 38.4, 4.8),
    _setup("RED 3–9", _RED | {"min_th": 3, "max_th": 9, "max_p": 0.95}, _FLOWS): (5.3, 22.4, 3.6),
}


@experiment(
    "wtp-delay",
    "queue delay at a load of 90% (Table 1)",
    seeds=(1, 2),
    known_misses="The paper gives no number of flows, and RED's slow average lets the load swing. "
    "Flows with equal round trips seldom collide, which shortens the load law's delay.",
)
def delays() -> Claims:
    measures = {"mean": mean_delay(), "maximum": longest_delay(), "deviation": delay_deviation()}
    for setup, row in _TABLE_1.items():
        yield Figure(
            f"{setup.label}, utilisation (%)", [setup], utilisation(), near(90, UTILISATION)
        )
        for (name, measure), value in zip(measures.items(), row, strict=True):
            yield Figure(f"{setup.label}, {name} (ms)", [setup], measure, near(value, QUEUE))
    yield Ordering("mean", list(_TABLE_1), mean_delay())


PAPER = Paper(
    "siris",
    "V. A. Siris, C. Courcoubetis and G. Margetis, Service Differentiation in ECN Networks using "
    "Weighted Window-Based Congestion Control for various Packet Marking Algorithms",
    [shares, delays],
)
