"""The files of a saved run, which of a folder's files are ours, and whether it can take a run.

A run asks this before it starts, so it imports nothing that is slow to load.
"""

import itertools
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

import yaml

from p4price.base.files import beginning, check_format, check_writable
from p4price.errors import InputError

RECORDING = "recording.json"
SUMMARY = "summary.json"
REPORT = "report.html"
SCENARIO = "scenario.yaml"
CAPTURES = "pcap"
DISSECTOR = "p4price.lua"
CSV_NAMES = (
    "links.csv",
    "classes.csv",
    "flows.csv",
    "queue_delay.csv",
    "exchanges.csv",
    "levels.csv",
    "calls.csv",
)
_EACH_RUN = (SCENARIO, *CSV_NAMES, SUMMARY)
_BASELINE = tuple(f"baseline/{name}" for name in _EACH_RUN)
# In the order of saving: the recording claims the folder, and the summary shows that it is whole.
FILES = (RECORDING, REPORT, *_BASELINE, *_EACH_RUN)


def file_name(name: str) -> str:
    """A scenario's name may hold slashes, or be longer than a file's can."""
    return re.sub(r"[^\w.-]+", "-", name)[:60].strip(".-") or "scenario"


def free_name(folder: Path) -> Path:
    """`folder` if nothing has that name, or else the first free one of FOLDER-2, FOLDER-3..."""
    if not os.path.lexists(folder):
        return folder
    if folder.name in ("", ".."):
        folder = folder.resolve()
    names = (Path(f"{folder}-{number}") for number in itertools.count(2))
    return next(name for name in names if not os.path.lexists(name))


def check_destination(directory: Path, names: Iterable[str] = FILES) -> None:
    """Refuses a folder that cannot be written, or in which saving would destroy a user's file."""
    check_writable(directory)
    if start := _start_of_run(directory):
        from p4price_lab.results.store.archive import FORMAT

        check_format(directory / RECORDING, int(start[1]), FORMAT)  # its files are not known here
    ours = files_of_run(directory)
    for name in names:
        path = directory / name
        if os.path.lexists(path) and name not in ours:
            raise InputError(
                f"{path} would be overwritten, and is not from a saved run. Choose another folder."
            )
        if path.parent != directory:
            check_writable(path.parent)


def holds_a_run(directory: Path) -> bool:
    return bool(_start_of_run(directory))


def _start_of_run(directory: Path) -> re.Match[bytes] | None:
    return re.match(rb'\s*{\s*"format":\s*(\d+),\s*"run":', beginning(directory / RECORDING))


def files_of_run(directory: Path) -> list[str]:
    """What an earlier run left there, with its recording first. All else is the user's."""
    if not holds_a_run(directory):
        return []
    baseline = directory / "baseline"
    has_baseline = _is_a_summary(baseline / SUMMARY) and not holds_a_run(baseline)
    names = [RECORDING, REPORT, *(_BASELINE if has_baseline else ())]
    if os.path.lexists(directory / CAPTURES / DISSECTOR):
        names += capture_names(directory, _nodes_of_run(directory))
    names += _EACH_RUN
    return [name for name in names if (directory / name).is_file()]


def capture_names(directory: Path, nodes: Iterable[str]) -> list[str]:
    """The dissector, and the folder's files that are named as these hosts' and switches' are."""
    known = set(nodes)

    def is_capture(path: Path) -> bool:
        # The lab adds a switch nicN for a host that has a queue.
        ends = (end in known or re.fullmatch(r"nic\d+", end) for end in path.stem.split("+", 1))
        return all(ends)

    found = filter(is_capture, sorted((directory / CAPTURES).glob("*.pcap")))
    return [f"{CAPTURES}/{name}" for name in (DISSECTOR, *(path.name for path in found))]


def _is_a_summary(path: Path) -> bool:
    return bool(re.match(rb'\s*{\s*"format":\s*\d+,\s*"target":', beginning(path)))


def _nodes_of_run(directory: Path) -> list[str]:
    try:
        scenario = yaml.safe_load(json.loads((directory / SUMMARY).read_bytes())["scenario"])
        return [*scenario["hosts"], *scenario["switches"]]
    except (OSError, ValueError, LookupError, TypeError, yaml.YAMLError):
        return []
