"""`p4price` in the test's own process, which spares each call the time of its imports."""

import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest

from p4price import cli
from p4price_lab import runs

PLAN = ("plan", "--rate", "10Mbit", "--rtt", "20ms", "--flows", "4", "--target", "5ms")


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(name="p4price")
def in_an_empty_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setenv("COLUMNS", "200")

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["p4price", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return Done(ending.value.code, *capsys.readouterr())

    return command


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def stand_in(monkeypatch, target, run, obstacles=lambda _: []):
    monkeypatch.setitem(
        runs.TARGETS, target, replace(runs.TARGETS[target], run=run, obstacles=obstacles)
    )
