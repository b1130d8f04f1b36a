"""Experiments and verdicts for an 80-column terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from p4price_lab.reproduce.experiment import Experiment, Paper, Verdict
from p4price_lab.results.report.tables import Table
from p4price_lab.results.report.terminal import print_table
from p4price_lab.results.wording import counted


def print_list(console: Console, chosen: Sequence[tuple[Paper, Experiment]]) -> None:
    for paper, pairs in groupby(chosen, key=lambda pair: pair[0]):
        console.print(Text.assemble((paper.name, "bold"), f": {paper.citation}"))
        rows = [[e.name, e.title, str(len(e.setups) * len(e.seeds))] for _, e in pairs]
        print_table(console, Table(paper.name, ["Name", "Experiment", "Runs"], rows, 2))
        console.print()


def print_heading(console: Console, paper: Paper, experiment: Experiment) -> None:
    seeds = counted(len(experiment.seeds), "seed")
    console.print()
    console.print(
        Text.assemble((experiment.name, "bold"), f" ({paper.name}, {seeds}): {experiment.title}")
    )


def _outcome(verdict: Verdict) -> str:
    return "MISS" if not verdict.met else "ok" if verdict.is_judged else "–"


def print_verdicts(console: Console, experiment: Experiment, verdicts: Sequence[Verdict]) -> None:
    header = ["Figure", "Published", "Ours", "Tolerance", "Verdict"]
    rows = [[v.label, v.published, v.ours, v.tolerance, _outcome(v)] for v in verdicts]
    print_table(console, Table(experiment.name, header, rows))
    misses = [verdict for verdict in verdicts if not verdict.met]
    notes = [("Missed: ", f"{miss.label}. Ours: {miss.detail}") for miss in misses if miss.detail]
    if misses and experiment.known_misses:
        notes.append(("Known misses: ", f"{experiment.known_misses} See docs/papers.md."))
    for heading, words in notes:
        console.print()
        console.print(Text.assemble((heading, "bold yellow"), words))
