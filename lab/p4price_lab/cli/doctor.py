"""`p4price doctor`: what this machine can run, and how to get the rest."""

import platform
import textwrap
from importlib.metadata import version

import typer


def doctor() -> None:
    """Say what this machine can run, and how to get the rest. Nothing is changed.

    The exit status is 1 if no target can run a scenario.
    """
    from p4price_lab.abilities import other_abilities, target_abilities

    system = f"{platform.system()} {platform.release()}, {platform.machine()}"
    typer.echo(f"p4price {version('p4price')}, Python {platform.python_version()}, {system}\n")
    targets = target_abilities()
    for ability, obstacles in (targets | other_abilities()).items():
        typer.echo(f"{'no' if obstacles else 'yes':<5}{ability}")
        for obstacle in obstacles:
            # No command or address is broken at a hyphen, so that each can be pasted.
            lines = textwrap.wrap(obstacle, 90, break_long_words=False, break_on_hyphens=False)
            typer.echo(textwrap.indent("- " + "\n  ".join(lines), " " * 5))
    if all(targets.values()):
        typer.echo("\nNo target can run here yet.")
        raise typer.Exit(1)
