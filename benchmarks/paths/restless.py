"""Counts the flows that take a port with a swinging price for a classic AQM."""

import argparse
import pathlib
import sys
from collections.abc import Iterator
from itertools import product

from side_by_side import Keys, Path, print_heads, print_row, run

from p4price_lab.results.figures.run import Run
from p4price_lab.runs import run_scenario
from p4price_lab.scenario import load_scenario

FAT_TREE = pathlib.Path(__file__).parents[2] / "topologies/fat-tree.yaml"
RATES_AND_WEIGHTS = (("4Mbit", 1), ("4Mbit", 2), ("8Mbit", 2))

CUBIC = {"sender": "cubic", "ecn": True}
WEB = {"traffic": "web", "size": "100kB", "load": "20%"}
BESIDE: dict[str, tuple[int, str, list[Keys]]] = {
    "Beside Cubic": (1, "10ms", [CUBIC]),
    "Beside web transfers": (1, "10ms", [WEB]),
    "Beside both, at 100 ms": (1, "50ms", [CUBIC, WEB]),
    "Beside web transfers, at ten times the weight and rate": (10, "10ms", [WEB]),
}


def in_fat_trees(seed: int) -> Iterator[Keys]:
    for rate, weight in RATES_AND_WEIGHTS:
        scenario = load_scenario(FAT_TREE, {"topology.rate": rate, "flows.gold.weight": weight})
        flows = Run(scenario, run_scenario(scenario, "ns3", seed=seed)).summary["flows"]
        yield from (flow for flow in flows if not flow["name"].startswith("stream"))


def on_single_links(weight: int, delay: str, others: list[Keys], seed: int) -> list[Keys]:
    paths = [
        Path(
            {
                "rate": f"{weight * mbps}Mbit",
                "delay": delay,
                "queue": {"law": "sbrm", "target": target},
            },
            [{"weight": weight}, *others],
        )
        for mbps, target in product((5, 10, 20), ("5ms", "15ms"))
    ]
    flows = run(paths, "ns3", seed, duration=40).summary["flows"]
    return [flow for flow in flows if flow["name"].endswith("-0")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    seeds = parser.parse_args().seeds
    cases = {"The fat tree": [flow for seed in seeds for flow in in_fat_trees(seed)]}
    for name, case in BESIDE.items():
        cases[name] = [flow for seed in seeds for flow in on_single_links(*case, seed)]
    fallen = {name: sum(bool(flow["fallback"]) for flow in flows) for name, flows in cases.items()}
    print_heads("Case", "Long priced flows", "Fell back")
    for name, flows in cases.items():
        print_row((name, len(flows), fallen[name]))
    sys.exit(any(fallen.values()))


if __name__ == "__main__":
    main()
