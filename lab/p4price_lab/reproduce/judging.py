"""Turns an experiment into points to run, and their outcomes into verdicts."""

from collections.abc import Sequence
from functools import cache
from statistics import fmean

from p4price_lab.reproduce.experiment import Experiment, Measure, Setup, Verdict
from p4price_lab.results.figures.run import Run
from p4price_lab.results.store.folder import load
from p4price_lab.sweep import Outcome, Point


def points_of(experiment: Experiment) -> list[Point]:
    scenarios = {setup: setup.load() for setup in experiment.setups}
    return [
        Point(f"{experiment.name}, {setup.label}, seed {seed}", scenario, seed)
        for setup, scenario in scenarios.items()
        for seed in experiment.seeds
    ]


def judge(experiment: Experiment, outcomes: Sequence[Outcome]) -> list[Verdict]:
    """`outcomes` are those of `points_of(experiment)`, in order and all successful."""
    each = iter(outcomes)
    folders = {
        setup: [next(each).directory for _ in experiment.seeds] for setup in experiment.setups
    }

    @cache
    def runs(setup: Setup) -> list[Run]:
        return [load(folder).run for folder in folders[setup]]

    def measured(setup: Setup, measure: Measure) -> float:
        return fmean(map(measure, runs(setup)))

    return [claim.judge(measured) for claim in experiment.claims]
