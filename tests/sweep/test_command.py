"""`p4price sweep`, as a user runs it and stops it."""

import csv
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from p4price.cli import build_app
from p4price.errors import InputError
from p4price_lab.sweep import Point, run_points
from support.sweeps import has_ended
from support.waiting import eventually

SUDO = {"SUDO_UID": "12345", "SUDO_GID": "12345"}


def test_table_csv_and_report(stage, tmp_path):
    stage.make("fail", 2)
    out = tmp_path / "out"
    words = ["sweep", str(stage.file), "--set", "links.2.queue.target=10ms", "--out", str(out)]
    done = CliRunner().invoke(build_app(), [*words, "--seeds", "1,2,5"])
    assert "1 of 3 points failed" in str(done.exception)
    assert "seed 2: failed: the <switch> [/gave] up" in done.output
    # The delays are 11 and 15 ms: a standard error of 2 ms, and t is 12.706 for two values.
    assert re.search(r"10ms \(1 failed\) +100.0 +13.0 .*\n +±0.0 +±25.4 ", done.output)

    with (out / "results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    columns = ("links.2.queue.target", "seed", "mean_delay_ms", "jain", "error")
    assert [[row[column] for column in columns] for row in rows] == [
        ["10ms", "1", "11", "1", ""],
        ["10ms", "2", "", "", "the <switch> [/gave] up"],
        ["10ms", "5", "15", "1", ""],
    ]
    assert (out / rows[0]["folder"] / "summary.json").exists()
    report = (out / "report.html").read_text()
    assert "13.0 ±25.4" in report
    assert "the &lt;switch&gt; [/gave] up" in report


def test_it_does_not_overwrite_another_report(stage, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="not from a sweep"):
        words = ["sweep", str(stage.file), "--out", str(tmp_path)]
        CliRunner().invoke(build_app(), words, catch_exceptions=False)
    assert stage.started() == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "SIGKILL"])
def test_a_stopped_sweep_leaves_no_process_and_resumes(stage, tmp_path, stop):
    stage.make("hang", 2)
    out = tmp_path / "out"
    words = ["sweep", stage.file, "--seeds", "1-2", "--jobs", "2", "--out", out]
    with subprocess.Popen(
        # A shell's background job ignores SIGINT, and so would all that it starts.
        ["env", "--default-signal=INT", sys.executable, "-m", "support.sweeps", *words],
        env={**os.environ, **SUDO, "PYTHONPATH": str(Path(__file__).parents[1])},
        stderr=subprocess.PIPE,
        text=True,
    ) as sweep:
        try:
            assert "seed 1: done" in sweep.stderr.readline()
            processes = stage.hanging_processes()
            sweep.send_signal(stop)
            last_words = sweep.stderr.read()
            sweep.wait()
        finally:
            sweep.kill()
    eventually(lambda: all(map(has_ended, processes)))
    owner = os.geteuid() or 12345
    assert {path.stat().st_uid for path in (out, *out.rglob("*"))} == {owner}
    if stop == signal.SIGINT:
        assert sweep.returncode == 130
        assert last_words == "Stopped with 1 of 2 points finished. Repeat the command to resume.\n"

    stage.mend()
    stage.started()
    outcomes = run_points([Point("", stage.scenario(), seed) for seed in (1, 2)], out / "points")
    assert [outcome.summary["seed"] for outcome in outcomes] == [1, 2]
    assert stage.started() == [2]
