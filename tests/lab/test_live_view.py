"""What the live page is told of a queue."""

from types import SimpleNamespace

import pytest

from p4price_lab.live.view import LabView
from p4price_lab.plan import Plan
from p4price_lab.scenario import Topology
from support.recordings import one_link, steady_link


@pytest.mark.parametrize(
    ("queue", "is_tuned"),
    [
        ({"law": "sbrm"}, True),
        ({"law": "sbrm", "gamma": 0.01}, False),
        ({"law": "rem"}, True),
        ({"law": "rem", "b0": 5}, False),
        ({"law": "sbrm", "rule": "pc1"}, False),
    ],
    ids=str,
)
def test_a_price_is_called_tuned_only_while_the_controller_moves_it(queue, is_tuned):
    scenario = one_link(**{"links.2.queue": queue})
    controller = SimpleNamespace(settings=Topology(scenario).switch_settings("s1"))
    sampler = SimpleNamespace(controller=controller, traces={3: steady_link("s1", "h3")})
    view = LabView(Plan(scenario), {"s1": sampler}, 0)
    assert view.state(0)["tuned"] is is_tuned
