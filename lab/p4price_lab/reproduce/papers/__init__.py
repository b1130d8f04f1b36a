"""Every paper's experiments. Fix a tolerance and the seeds before the first run."""

from collections.abc import Sequence

from p4price.base.problems import quoted, suggestion
from p4price.errors import InputError
from p4price_lab.reproduce.experiment import Experiment, Paper
from p4price_lab.reproduce.papers import athuraliya_low, kodama, podlesny, siris, zimmermann

PAPERS = (zimmermann.PAPER, athuraliya_low.PAPER, siris.PAPER, podlesny.PAPER, kodama.PAPER)


def select(names: Sequence[str]) -> list[tuple[Paper, Experiment]]:
    """The experiments with these names or in these papers, each once. No name selects all."""
    every = [(paper, experiment) for paper in PAPERS for experiment in paper.experiments]
    known = list(dict.fromkeys(part.name for pair in every for part in pair))
    wanted = [name.strip().lower().replace("_", "-") for name in names]
    for typed, name in zip(names, wanted, strict=True):
        if name not in known:
            raise InputError(f"unknown experiment {quoted(typed)}; {suggestion(name, known)}")
    return [pair for pair in every if not wanted or any(part.name in wanted for part in pair)]
