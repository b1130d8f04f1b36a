"""Finished points, each in a folder named after what was run."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from p4price.base.files import anything, check_format, write_file
from p4price.errors import P4PriceError
from p4price_lab.plan.host_queues import nics_of
from p4price_lab.results.figures.run import SUMMARY_FORMAT, Summary
from p4price_lab.results.store.destination import RECORDING, SCENARIO, SEAL, SUMMARY
from p4price_lab.results.store.folder import LABEL, read_label
from p4price_lab.scenario import Scenario


def point_key(scenario: Scenario, seed: int, target: str, ran_on: object) -> str:
    """Defaults are spelt out and units converted, so it does not matter how a value was typed."""
    settings = scenario.model_dump(mode="json", exclude={"name", "description", "seed"})
    hosts = sorted(nics_of(scenario))  # the one case in which a written default counts
    identity = json.dumps([settings, hosts, seed, target, ran_on], sort_keys=True)
    return hashlib.sha256(identity.encode()).hexdigest()[:20]


def keep(directory: Path, files: dict[str, str]) -> Summary:
    for name in (RECORDING, SCENARIO, SUMMARY):
        write_file(directory / name, files[name], replaces=anything)
    # Written last, so a point that was cut short or damaged is run again.
    write_file(directory / SEAL, _seal(directory), replaces=anything)
    summary: Summary = json.loads(files[SUMMARY])
    return summary


def relabel(directory: Path, label: str) -> None:
    """The label is for `p4price compare`. The point is whole without it, so it is not sealed."""
    if read_label(directory) != label:
        with suppress(P4PriceError):
            write_file(directory / LABEL, f"{label}\n", replaces=anything)


def recall(directory: Path) -> Summary | None:
    try:
        if (directory / SEAL).read_bytes() != _seal(directory).encode():
            return None
        summary: Summary = json.loads((directory / SUMMARY).read_bytes())
    except OSError:
        return None
    check_format(directory / SUMMARY, summary.get("format"), SUMMARY_FORMAT)
    return summary


def _seal(directory: Path) -> str:
    """In the format of sha256sum."""
    return "".join(
        f"{hashlib.sha256((directory / name).read_bytes()).hexdigest()}  {name}\n"
        for name in (RECORDING, SUMMARY)
    )
