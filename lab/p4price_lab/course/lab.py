"""What a lab is, and a student's work on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from p4price_lab.results.figures.run import Run
from p4price_lab.runs import run_scenario
from p4price_lab.scenario import parse_scenario


class Goal(NamedTuple):
    wanted: str
    seen: str
    is_met: bool


class Question(NamedTuple):
    text: str
    parse: Callable[[str], float]


@dataclass(frozen=True)
class Work:
    folder: Path
    scenario_text: str
    answers: Mapping[str, float]  # without those that are not given yet

    def run(self, overrides: Mapping[str, object] | None = None) -> Run:
        source = str(self.folder / "scenario.yaml")
        scenario = parse_scenario(self.scenario_text, source, overrides)
        return Run(scenario, run_scenario(scenario, "ns3"))


@dataclass(frozen=True)
class Lab:
    name: str  # of its scenario in topologies/labs, and of its text in docs/labs
    title: str
    free: Sequence[str]  # patterns of the scenario's places that a student may change
    goals: Callable[[Work], Iterator[Goal]]
    questions: Mapping[str, Question] = field(default_factory=dict)
    changes_p4: bool = False
