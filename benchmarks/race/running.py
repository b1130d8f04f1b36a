"""Runs entrants, and records each run as it ends."""

import subprocess
import sys
from collections.abc import Sequence
from itertools import count, product
from pathlib import Path

from cases import Case
from entrants import Entrant
from measures import MEASURES
from records import Heat, Record, read_records, write_records

from p4price.errors import P4PriceError
from p4price_lab.sweep import Outcome, Point, run_points


def run(
    cases: Sequence[Case],
    entrants: Sequence[Entrant],
    seeds: range,
    out: Path,
    *,
    jobs: int | None,
    keep: bool,
) -> None:
    """Seed by seed, so that a race that is cut short has whole seeds to show.

    With `keep`, a run that has a record of the same scenario is skipped, whatever its commit.
    """
    commit = _commit()
    records = {entrant.key: read_records(out, entrant) for entrant in entrants}
    entries = [
        (case, entrant, target, case.entered(entrant, target))
        for case, entrant in product(cases, entrants)
        for target in entrant.targets_ms
    ]
    points, owners = [], {}
    for seed, (case, entrant, target, scenario) in product(seeds, entries):
        label = f"{case.key}, {entrant.key} at {target:g} ms, seed {seed}"
        heat, digest = Heat(case.key, target, seed), case.digest(entrant, target)
        earlier = records[entrant.key].get(heat)
        if not (keep and earlier and earlier.scenario == digest):
            points.append(Point(label, scenario, seed))
            owners[label] = entrant, heat, digest
    if not points:
        return
    numbers = count(1)

    def record(outcome: Outcome) -> None:
        entrant, heat, digest = owners[outcome.point.label]
        own = records[entrant.key]
        own.pop(heat, None)  # a failed run must not leave an older figure standing
        if outcome.summary:
            values = {measure.column: measure.read(outcome.summary) for measure in MEASURES}
            figures = {column: value for column, value in values.items() if value is not None}
            own[heat] = Record(digest, commit, figures)
        write_records(out, entrant, own)
        print(f"{next(numbers)}/{len(points)} {outcome.point.label}", file=sys.stderr)

    outcomes = run_points(points, out / "points", jobs=jobs, on_outcome=record)
    if failures := [f"{each.point.label}: {each.error}" for each in outcomes if each.error]:
        raise P4PriceError("\n".join(failures))


def _commit() -> str:
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    found = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    return found.stdout.strip() or "unknown"
