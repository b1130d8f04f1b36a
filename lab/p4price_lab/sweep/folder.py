"""A sweep's folder: whether it can take a sweep, and saving a table without losing another."""

import csv
import io
import itertools
import os
from pathlib import Path

from p4price.base import files
from p4price.errors import InputError

POINTS = "points"
RESULTS = "results.csv"
REPORT = "report.html"
LAST_COLUMNS = ("warnings", "error", "folder")
_VERSION, _FORMAT = ".p4price-sweep.json", 1
_LONGEST_HEADING = 1 << 16


def check_destination(directory: Path) -> None:
    files.check_writable(directory)
    files.read_format(directory / _VERSION, _FORMAT)
    for name, is_ours in ((RESULTS, _is_a_table), (REPORT, _is_a_report)):
        path = directory / name
        if os.path.lexists(path) and (path.is_symlink() or not is_ours(path)):
            raise InputError(
                f"{path} would be overwritten, and is not from a sweep. Choose another folder."
            )


def save(directory: Path, table: str, report: str) -> list[Path]:
    """Returns the new names of an earlier table and report, if they hold what this one does not."""
    with files.staging(directory) as stage, files.locked(directory):
        files.write_file(stage / RESULTS, table, replaces=files.nothing)
        files.write_file(stage / REPORT, report, replaces=files.nothing)
        files.write_format(directory / _VERSION, _FORMAT)
        for name in (RESULTS, REPORT):
            files.keep_access(stage / name, directory / name)
        kept = [] if _is_outgrown(directory, table) else _set_aside(directory)
        for name in (RESULTS, REPORT):
            (stage / name).replace(directory / name)
    return kept


def _is_a_table(path: Path) -> bool:
    heading = files.beginning(path, _LONGEST_HEADING).partition(b"\n")[0].rstrip()
    return b"seed,link_from,link_to," in heading and heading.endswith(
        ",".join(LAST_COLUMNS).encode()
    )


def _is_a_report(path: Path) -> bool:
    return ": sweep · p4price</title>".encode() in files.beginning(path)


def _is_outgrown(directory: Path, table: str) -> bool:
    """Whether the new table has the earlier one's heading, and each of its finished points."""
    if not (_is_a_table(directory / RESULTS) and _is_a_report(directory / REPORT)):
        return False
    try:
        earlier = _rows((directory / RESULTS).read_bytes().decode(errors="replace"))
        return earlier <= _rows(table)
    except csv.Error:
        return False


def _rows(table: str) -> set[tuple[str, ...]]:
    """Without the points that failed, which have an error and no folder."""
    rows = csv.reader(io.StringIO(table, newline=""))
    return {tuple(row) for row in rows if len(row) < 2 or row[-1] or not row[-2]}


def _set_aside(directory: Path) -> list[Path]:
    paths = [directory / name for name in (RESULTS, REPORT)]
    numbered = ([path.with_stem(f"{path.stem}-{n}") for path in paths] for n in itertools.count(1))
    names = next(names for names in numbered if not any(map(os.path.lexists, names)))
    return [old.rename(new) for old, new in zip(paths, names, strict=True) if os.path.lexists(old)]
