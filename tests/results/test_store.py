"""Saving a run, and reading it back."""

import csv
import json
import os
import re

import pytest

from p4price.errors import InputError, P4PriceError
from p4price_lab import results
from p4price_lab.results.recording import Datagrams, Exchange, FlowTrace
from p4price_lab.results.report import single
from p4price_lab.scenario import load_scenario
from support.recordings import one_link, one_link_recording, steady_flow

FORMULA = "=1+1"


def scenario():
    return one_link(
        f"{{name: '{FORMULA}', from: h1, to: h3, traffic: web}}",
        "{name: voice, from: h1, to: h3, traffic: constant, rate: 64kbit}",
    )


def recording(**changes):
    made = one_link_recording(**changes)
    web = steady_flow(FORMULA, 0)
    web.exchanges = [Exchange(3, 5000, 0.25), Exchange(9.5, 80_000, None)]
    made.flows += [web, FlowTrace("voice", 0, datagrams=Datagrams(10, 9, 0.01, None))]
    made.environment = {"kernel": "6.1", "cores": 2}
    return made


def contents(directory):
    files = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in files}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    directory = tmp_path_factory.mktemp("saved") / "a" / "run"
    results.save(directory, scenario(), recording(), recording(wait_us=90_000, marked=0))
    return directory


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(single, "run_report", lambda saved: "")


def test_a_run_comes_back_as_it_went(saved):
    assert set(contents(saved)) == set(results.FILES)
    loaded = results.load(saved)
    assert (loaded.run.scenario, loaded.run.recording) == (scenario(), recording())
    assert loaded.run.summary == json.loads((saved / "summary.json").read_text())
    assert loaded.baseline.summary == json.loads((saved / "baseline/summary.json").read_text())
    assert loaded.baseline.summary["flows"][0]["sender"] == "cubic"
    assert results.load(saved / "summary.json") == loaded
    assert results.load(saved / "baseline").run == loaded.baseline
    assert load_scenario(saved / "scenario.yaml").flows == scenario().flows


def test_one_recording_gives_the_same_bytes(saved, tmp_path):
    results.save(tmp_path, scenario(), recording(), recording(wait_us=90_000, marked=0))
    assert contents(tmp_path) == contents(saved)


def test_time_series(saved):
    links = rows(saved / "links.csv")
    assert [row["time_s"] for row in links] == [str(second) for second in range(1, 11)]
    expected = {"utilisation": "1", "queue_delay_ms": "2", "mark_rate": "0.1", "b0": "-3"}
    assert links[2].items() >= expected.items()
    gold = rows(saved / "flows.csv")[0]
    assert (gold["name"], gold["goodput_mbps"], gold["rtt_ms"]) == ("gold", "8.688", "12")
    assert float(gold["ideal_mbps"]) == pytest.approx(0.75 * (12.112 - 0.064) * 1448 / 1514)
    (bucket,) = rows(saved / "queue_delay.csv")
    assert list(bucket.values()) == ["s1", "h3", "1920", "2048", "10000"]
    assert [row["duration_ms"] for row in rows(saved / "exchanges.csv")] == ["250", ""]


def test_names_never_become_formulas(saved):
    for name in ("flows.csv", "exchanges.csv"):
        assert rows(saved / name)[-1]["name"] == "'" + FORMULA


def test_saving_again_replaces_the_run_and_nothing_else(tmp_path, no_plots):
    results.save(tmp_path, scenario(), recording(), recording())
    (tmp_path / "notes.txt").write_text("mine")
    results.save(tmp_path, scenario(), recording(seed=2))
    assert results.load(tmp_path).run.recording.seed == 2
    ours = {name for name in results.FILES if "/" not in name}
    assert set(os.listdir(tmp_path)) == {*ours, "notes.txt"}


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_save_changes_nothing(tmp_path, monkeypatch, no_plots, fault):
    results.save(tmp_path / "old", scenario(), recording())
    before = contents(tmp_path)

    def fail(descriptor):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    for name in ("old", "new"):
        with pytest.raises((KeyboardInterrupt, P4PriceError)):
            results.save(tmp_path / name, scenario(), recording(seed=2))
    assert contents(tmp_path) == before
    assert os.listdir(tmp_path) == ["old"]


def test_a_users_own_files_are_not_overwritten(tmp_path):
    (tmp_path / "scenario.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"scenario\.yaml would be overwritten"):
        results.save(tmp_path, scenario(), recording())
    with pytest.raises(InputError, match=r"scenario\.yaml is not a folder"):
        results.check_destination(tmp_path / "scenario.yaml" / "run")
    assert contents(tmp_path) == {"scenario.yaml": b"mine"}


def test_what_is_not_a_run(tmp_path):
    (tmp_path / "a.yaml").touch()
    causes = {"absent": "no such folder", "a.yaml": "it is a file", ".": "recording.json"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"not a saved run: .*{re.escape(cause)}"):
            results.load(tmp_path / name)
