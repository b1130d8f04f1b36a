"""The solver against worked examples, the optimum's conditions, and a general optimiser."""

import numpy as np
import pytest
from scipy.optimize import minimize, nnls

from p4price_lab.results.figures.fairshare import FairShares


def rates(paths, weights, capacities):
    weights = np.array(weights, dtype=float)
    shares = FairShares(paths, len(capacities))
    return weights * shares.rate_per_weight(weights, np.array(capacities, dtype=float))


@pytest.mark.parametrize(
    ("paths", "weights", "capacities", "expected"),
    [
        pytest.param([[0], [1], [0, 1]], [1, 1, 1], [1, 1], [2 / 3, 2 / 3, 1 / 3], id="two links"),
        pytest.param([[0], [1], [0, 1]], [1, 1, 2], [1, 1], [0.5, 0.5, 0.5], id="paying twice"),
        pytest.param([[0], [0], [0]], [1, 2, 4], [70], [10, 20, 40], id="by weight"),
        pytest.param([[0, 1], [1]], [9, 1], [2, 10], [2, 8], id="slow access link"),
        pytest.param([[0, 1], [1]], [1, 1], [5, 10], [5, 5], id="full, yet free"),
        pytest.param([[0, 1, 2]], [1], [4, 4, 4], [4], id="equal links in a row"),
        pytest.param([[0], [0, 1]], [1, 1], [6, 0], [6, 0], id="no room"),
        pytest.param([[0], [0]], [0, 1], [6], [0, 6], id="not running"),
        pytest.param([[0, 1], [1]], [1e6, 1e-3], [1e3, 4e11], [1e3, 4e11 - 1e3], id="extremes"),
    ],
)
def test_worked_examples(paths, weights, capacities, expected):
    assert rates(paths, weights, capacities) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("links", [3, 20, 200])
def test_a_flow_across_n_links_gets_one_part_in_n_plus_1(links):
    """Athuraliya and Low, "Optimization Flow Control, II", the chain of links."""
    paths = [list(range(links)), *([link] for link in range(links))]
    long, *short = rates(paths, [1] * len(paths), [1] * links)
    assert long == pytest.approx(1 / (links + 1))
    assert short == pytest.approx([links / (links + 1)] * links)


def random_network(seed, decades):
    random = np.random.default_rng(seed)
    links, flows = random.integers(1, 9), random.integers(1, 15)
    paths = [random.choice(links, random.integers(1, links + 1), False) for _ in range(flows)]
    crossings = np.array([[link in path for path in paths] for link in range(links)], dtype=float)
    weights, capacities = (10 ** random.uniform(0, decades, size) for size in (flows, links))
    return paths, crossings, weights, capacities


def test_agrees_with_a_general_optimiser():
    for seed in range(10):
        paths, crossings, weights, capacities = random_network(seed, decades=1)
        best = minimize(
            lambda logs, w=weights: -w @ logs / w.sum(),
            np.full(len(paths), -3.0),
            method="SLSQP",
            constraints={
                "type": "ineq",
                "fun": lambda logs, a=crossings, c=capacities: c - a @ np.exp(logs),
            },
            options={"ftol": 1e-13, "maxiter": 500},
        )
        assert rates(paths, weights, capacities) == pytest.approx(np.exp(best.x), rel=1e-3)


def test_prices_on_full_links_explain_every_rate_over_six_decades():
    for seed in range(200):
        paths, crossings, weights, capacities = random_network(seed, decades=6)
        found = rates(paths, weights, capacities)
        load = crossings @ found / capacities
        assert load.max() <= 1 + 1e-8
        paid_per_price = crossings[load > 1 - 1e-4].T * (found / weights)[:, np.newaxis]
        _, residual = nnls(paid_per_price / paid_per_price.max(axis=0), np.ones(len(paths)))
        assert residual < 1e-3, seed
