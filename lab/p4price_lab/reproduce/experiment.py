"""What an experiment runs, and what its paper says that the runs show."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from p4price.base.resources import resource
from p4price_lab.reproduce.tolerances import UNPUBLISHED, Published
from p4price_lab.results.figures.run import Run
from p4price_lab.scenario import Scenario, load_scenario

__all__ = ["Experiment", "Figure", "Ordering", "Setup", "experiment"]

Measure = Callable[[Run], float]


@dataclass(frozen=True, eq=False)
class Setup:
    """A file in topologies/papers, with overrides as in a sweep."""

    label: str
    file: str
    overrides: Mapping[str, object] = field(default_factory=dict)

    def load(self) -> Scenario:
        return load_scenario(resource("topologies/papers") / self.file, self.overrides)


# Gives a measure of a set-up, as the mean over the experiment's seeds.
Measured = Callable[[Setup, Measure], float]


@dataclass(frozen=True)
class Verdict:
    label: str
    published: str
    ours: str
    tolerance: str
    met: bool
    detail: str = ""  # what missed, where one row stands for several runs

    @property
    def is_judged(self) -> bool:
        """Otherwise the figure is ours alone, and is only reported."""
        return self.published != UNPUBLISHED.text


@dataclass(frozen=True)
class Figure:
    """A published number, which every one of the set-ups must give."""

    label: str
    setups: Sequence[Setup]
    measure: Measure
    published: Published

    def judge(self, measured: Measured) -> Verdict:
        values = {setup: measured(setup, self.measure) for setup in self.setups}
        missed = {setup: v for setup, v in values.items() if not self.published.admits(v)}
        ends = dict.fromkeys(_shown(end(values.values())) for end in (min, max))
        return Verdict(
            self.label,
            self.published.text,
            "–".join(ends),
            self.published.tolerance.text,
            met=not missed,
            detail=_listed(missed) if len(values) > 1 else "",
        )


@dataclass(frozen=True)
class Ordering:
    """The paper's ranking of set-ups by one measure, the highest first. A tie is a miss."""

    label: str
    setups: Sequence[Setup]
    measure: Measure

    def judge(self, measured: Measured) -> Verdict:
        values = {setup: measured(setup, self.measure) for setup in self.setups}
        met = all(higher > lower for higher, lower in pairwise(values.values()))
        ranking = " > ".join(setup.label for setup in self.setups)
        ours, detail = ("same", "") if met else ("differs", _listed(values))
        return Verdict(f"{self.label}: {ranking}", "order", ours, "none", met, detail)


def _gain(value: float, baseline: float) -> float:
    return 100 * (value / baseline - 1) if baseline else math.nan


@dataclass(frozen=True)
class Contrast:
    """A published difference between two set-ups: by default, the gain in per cent."""

    label: str
    setup: Setup
    baseline: Setup
    measure: Measure
    published: Published
    difference: Callable[[float, float], float] = _gain

    @property
    def setups(self) -> Sequence[Setup]:
        return self.setup, self.baseline

    def judge(self, measured: Measured) -> Verdict:
        values = {setup: measured(setup, self.measure) for setup in self.setups}
        ours, published = self.difference(*values.values()), self.published
        met, tolerance = published.admits(ours), published.tolerance.text
        return Verdict(self.label, published.text, _shown(ours), tolerance, met, _listed(values))


Claim = Figure | Ordering | Contrast
Claims = Iterable[Claim]


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str  # with the paper's table or section
    seeds: Sequence[int]
    claims: Sequence[Claim]
    known_misses: str = ""  # their cause. It is printed beside a miss, and excuses none.

    @property
    def setups(self) -> list[Setup]:
        return list(dict.fromkeys(setup for claim in self.claims for setup in claim.setups))


def experiment(
    name: str, title: str, *, seeds: Sequence[int] = (1,), known_misses: str = ""
) -> Callable[[Callable[[], Claims]], Experiment]:
    """Turns a function that gives claims into their Experiment."""
    return lambda claims: Experiment(name, title, seeds, list(claims()), known_misses)


@dataclass(frozen=True)
class Paper:
    name: str  # selects all its experiments
    citation: str
    experiments: Sequence[Experiment]


def _shown(value: float) -> str:
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def _listed(values: Mapping[Setup, float]) -> str:
    return "; ".join(f"{setup.label}: {_shown(value)}" for setup, value in values.items())
