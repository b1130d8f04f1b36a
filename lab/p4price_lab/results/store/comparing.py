"""Reads several saved runs, to compare them."""

import os
from collections.abc import Sequence
from pathlib import Path

from p4price.errors import InputError
from p4price_lab.results.figures.run import Run
from p4price_lab.results.store.destination import FILES
from p4price_lab.results.store.folder import load, read_label
from p4price_lab.results.wording import distinct_endings

MAX_RUNS = 24  # as many as have a line of their own colour and kind


def load_runs(paths: Sequence[Path]) -> dict[str, Run]:
    """Each is labelled by the end of its path, and a sweep's point by its settings."""
    if len(paths) > MAX_RUNS:
        raise InputError(
            f"{len(paths)} runs are too many to tell apart, and the limit is {MAX_RUNS}. "
            "`p4price sweep` reports on a larger set."
        )
    folders: dict[Path, Path] = {}
    for path in paths:
        folder = Path(os.path.abspath(path.parent if path.name in FILES else path))
        if folder in folders:
            raise InputError(f"{folders[folder]} and {path} are the same run. Name it once.")
        folders[folder] = path
    routes = [_steps(folder) for folder in folders]
    # A point that is run again after an edit has the same settings, in another folder.
    routes = [
        (*route[:-1], f"{route[-1]} ({folder.name[:6]})") if routes.count(route) > 1 else route
        for route, folder in zip(routes, folders, strict=True)
    ]
    labels = (os.path.join(*end) for end in distinct_endings(routes))
    return {label: load(path).run for label, path in zip(labels, paths, strict=True)}


def _steps(folder: Path) -> tuple[str, ...]:
    """A baseline is never named without its run."""
    if folder.name == "baseline":
        return (*folder.parts[:-2], f"{folder.parent.name}/baseline")
    label = read_label(folder)
    return (*folder.parts[:-1], label) if label else folder.parts
