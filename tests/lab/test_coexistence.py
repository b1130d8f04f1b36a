"""Priced kernel flows beside Cubic on a port with no key but its law."""

import pytest

from p4price.base.resources import resource
from support.lab import Outcome

pytestmark = pytest.mark.root


@pytest.mark.parametrize(("cubic_ecn", "accurate_ecn"), [(True, False), (False, True)])
def test_neither_kind_gets_under_a_third_of_the_other(cubic_ecn, accurate_ecn):
    overrides = {
        "duration": "7s",
        "warmup": "3s",
        "accurate_ecn": str(accurate_ecn),
        "flows.cubic.ecn": str(cubic_ecn),
    }
    outcome = Outcome(resource("topologies/coexistence.yaml").read_text(), overrides=overrides)

    priced, cubic = (
        sum(flow["goodput_mbps"] for flow in outcome.summary["flows"] if flow["name"] == name)
        for name in ("priced", "cubic")
    )
    assert priced / 3 < cubic < 3 * priced
    assert priced + cubic > 35
    assert outcome.trace("priced").feedback in ("accurate-ecn", "ebpf-echo")
