"""Each eBPF sender against its equilibrium, all at once on bottlenecks of their own.

The predictions come from each paper's update rule, with rises and falls set equal. `x` is a flow's
rate and `c` the link's, in packets a second.
"""

import json
import math
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

import pytest
from scipy.optimize import brentq

from p4price_hosts import has_accurate_ecn
from support.lab import Outcome

pytestmark = pytest.mark.root

FRAME_BITS = 8 * 1514
MARKS_PER_WEIGHT = 20
FLOWS_OF_EACH_WEIGHT = 2
RATE = 8e6
PAYLOAD_BYTES = 1448  # options take up to 2% of this


def per_mark(weight, p, rtt):
    return MARKS_PER_WEIGHT * weight * (1 - p) / p


def pays_by_time(weight, price, rtt):
    return MARKS_PER_WEIGHT * weight / price


def pays_by_round(weight, p, rtt):
    return weight / (p * rtt)


def cut_once_a_round(rise, cut, p, rtt):
    """An unmarked packet adds `rise` / window, and a cut takes the share `cut` of the window.

    Cuts are a round and then 1 / p packets apart. They fall more often on large windows, and so
    take more than their share of the mean: for Reno at a small p, this gives 1.32 / sqrt(p).
    """
    taken = cut * math.sqrt(2 / (2 - cut))
    half = rise * (1 - p) / taken / 2  # window^2 = 2 half (window + 1 / p)
    return (half + math.sqrt(half**2 + 2 * half / p)) / rtt


def tcp_rm(weight, p, rtt, k=0.1):
    return cut_once_a_round(k * MARKS_PER_WEIGHT * weight * rtt, k, p, rtt)


def multcp(weight, p, rtt):
    return cut_once_a_round(weight, 1 / (2 * weight), p, rtt)


class Case(NamedTuple):
    flow: dict
    queue: dict
    weights: tuple[float, float]
    rate_at: Callable  # x, from the weight, the price and the round trip
    figure: str  # the price that the sender reads, as the summary names it


SBRM = {"law": "sbrm", "gamma": 0.02}
GENTLE_SBRM = {"law": "sbrm", "gamma": 0.005, "classic": "same"}  # coupling would steepen it
EPF, REM, REM4 = ({"law": law} for law in ("epf", "rem", "rem4"))
CASES = {
    "price": Case({"sender": "price"}, SBRM, (1, 2), per_mark, "mark_rate"),
    "direct": Case({"sender": "direct"}, SBRM, (1, 2), pays_by_time, "mark_rate"),
    "direct-epf": Case({"sender": "direct"}, EPF, (1, 2), pays_by_time, "price"),
    "rm": Case({"sender": "rm"}, GENTLE_SBRM, (1, 4), tcp_rm, "mark_rate"),
    "rem": Case({"sender": "rem"}, REM, (0.5, 1), pays_by_time, "price"),
    "rem-smoothed": Case({"sender": "rem", "smoothed": True}, REM, (0.5, 1), pays_by_time, "price"),
    "rem-rem4": Case({"sender": "rem"}, REM4, (0.5, 1), pays_by_time, "price"),
    "vegas": Case({"sender": "vegas-cp"}, REM, (0.5, 1), pays_by_time, "price"),
    "vegas-rem4": Case({"sender": "vegas-cp"}, REM4, (0.5, 1), pays_by_time, "price"),
    "vegas-epf": Case({"sender": "vegas-cp"}, EPF, (1, 2), pays_by_time, "price"),
    "wtp-increase": Case({"sender": "wtp"}, SBRM, (1, 2), pays_by_round, "mark_rate"),
    "wtp-decrease": Case(
        {"sender": "wtp", "form": "decrease"}, SBRM, (1, 2), pays_by_round, "mark_rate"
    ),
    "multcp": Case({"sender": "multcp"}, GENTLE_SBRM, (1, 1.5), multcp, "mark_rate"),
}


def run_side_by_side(names, target, **settings):
    cases = {name: CASES[name] for name in names}
    scenario = {
        **settings,
        "hosts": ["source", *cases],
        "switches": ["s"],
        "links": [
            {"ends": ["source", "s"], "delay": "15ms"},
            *(
                {"ends": ["s", name], "rate": f"{RATE:.0f}bit", "queue": case.queue}
                for name, case in cases.items()
            ),
        ],
        "flows": [
            {
                **case.flow,
                "name": f"{name} {weight}",
                "from": "source",
                "to": name,
                "weight": weight,
                "count": FLOWS_OF_EACH_WEIGHT,
                "initial_window": 3,
            }
            for name, case in cases.items()
            for weight in case.weights
        ],
    }
    return Outcome(json.dumps(scenario), target)


def shares_of_prediction(outcome, name):
    """The price and each weight's rate, as measured over as predicted."""
    case = CASES[name]
    groups = {
        weight: [flow for flow in outcome.summary["flows"] if flow["name"] == f"{name} {weight}"]
        for weight in case.weights
    }
    rtt = fmean(flow["rtt_ms"] for group in groups.values() for flow in group) / 1000

    def spare_capacity(price):
        demand = sum(case.rate_at(weight, price, rtt) for weight in case.weights)
        return RATE / FRAME_BITS - FLOWS_OF_EACH_WEIGHT * demand

    price = brentq(spare_capacity, 1e-6, 1 - 1e-6)
    shares = {"price": outcome.link("s", name)[case.figure] / price}
    for weight, group in groups.items():
        packets = fmean(flow["goodput_mbps"] for flow in group) * 1e6 / (8 * PAYLOAD_BYTES)
        shares[f"weight {weight}"] = packets / case.rate_at(weight, price, rtt)
    return shares


@pytest.fixture(scope="module")
def every_sender():
    return run_side_by_side(CASES, "builtin", duration="15s", warmup="5s")


@pytest.mark.parametrize("name", CASES)
def test_each_sender_settles_at_its_equilibrium(every_sender, name):
    shares = shares_of_prediction(every_sender, name)
    assert shares == pytest.approx(dict.fromkeys(shares, 1), abs=0.2)


def assert_ran_as_asked(outcome, feedback):
    assert {trace.feedback for trace in outcome.recording.flows} == {feedback}
    assert not [text for text in outcome.summary["warnings"] if "fell back" in text]


def test_every_sender_ran_in_the_kernel_as_asked(every_sender):
    assert_ran_as_asked(every_sender, "accurate-ecn" if has_accurate_ecn() else "ebpf-echo")


@pytest.mark.bmv2
def test_bmv2_gives_the_explicit_price_and_the_four_bits():
    names = ("direct-epf", "vegas-epf", "vegas-rem4")
    outcome = run_side_by_side(names, "bmv2", duration="10s", warmup="4s", ip=6, accurate_ecn=False)
    for name in names:
        shares = shares_of_prediction(outcome, name)
        assert shares == pytest.approx(dict.fromkeys(shares, 1), abs=0.2), name
    assert_ran_as_asked(outcome, "ebpf-echo")
