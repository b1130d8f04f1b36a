"""`p4price reproduce`: runs the papers' experiments, and judges our figures against theirs."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from p4price.errors import P4PriceError
from p4price_lab.cli.points import points_progress
from p4price_lab.cli.streams import outliving_the_terminal


@outliving_the_terminal()
def reproduce(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Experiments or papers.", show_default="all"),
    ] = None,
    only_list: Annotated[
        bool, typer.Option("--list", help="List the experiments, and run nothing.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to keep the runs.")] = Path(
        "results/papers"
    ),
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs", "-j", metavar="N", min=1, help="Runs at once.", show_default="all cores"
        ),
    ] = None,
) -> None:
    """Run the papers' experiments on ns3, and compare the figures. Exits with 1 on a miss."""
    from p4price_lab.reproduce import terminal
    from p4price_lab.reproduce.judging import judge, points_of
    from p4price_lab.reproduce.papers import select
    from p4price_lab.results.wording import counted
    from p4price_lab.sweep import run_points

    console = Console()
    chosen = select(names or [])
    if only_list:
        terminal.print_list(console, chosen)
        return

    batches = [points_of(experiment) for _, experiment in chosen]
    points = [point for batch in batches for point in batch]
    with points_progress(len(points)) as advance:
        outcomes = iter(run_points(points, out, jobs=jobs, on_outcome=advance))

    verdicts, failed = [], 0
    for (paper, experiment), batch in zip(chosen, batches, strict=True):
        own = [next(outcomes) for _ in batch]
        terminal.print_heading(console, paper, experiment)
        if failures := sum(outcome.error is not None for outcome in own):
            failed += failures
            typer.echo(f"Not judged: {counted(failures, 'run')} failed.")
        else:
            judged = judge(experiment, own)
            verdicts += [verdict for verdict in judged if verdict.is_judged]
            terminal.print_verdicts(console, experiment, judged)

    met = sum(verdict.met for verdict in verdicts)
    typer.echo(f"\nReproduced {met} of {counted(len(verdicts), 'figure')}. The runs are in {out}")
    if failed:
        raise P4PriceError(
            f"{failed} of {counted(len(points), 'run')} failed. "
            "Repeat the command to run only those."
        )
    if met < len(verdicts):
        raise typer.Exit(1)
