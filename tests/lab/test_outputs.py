"""Every command replaces only its own output, and that belongs to the user who asked for it."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from p4price.base.buildcache import cached_build
from p4price.errors import P4PriceError
from p4price.pipeline import write_stamped
from p4price_lab import results
from p4price_lab.results.figures.run import Run
from p4price_lab.results.report import single
from p4price_lab.results.store.folder import essential_files
from p4price_lab.sweep import cache
from support.commands import PLAN, contents, in_an_empty_folder, stand_in  # noqa: F401
from support.recordings import ONE_LINK, one_link, one_link_recording

USER = (12345, 23456)


class Lab:
    """Stands in for the built-in target. `meanwhile` is called as each run ends."""

    def __init__(self):
        self.captured = {"h1.pcap": b"frames", "p4price.lua": b""}
        self.meanwhile = lambda: None

    def record(self, plan, *, extras=None, **_):
        for name, content in self.captured.items() if extras else ():
            (extras.capture_folder / name).write_bytes(content)
        self.meanwhile()
        return one_link_recording(seed=plan.seed)


@pytest.fixture
def lab(p4price, monkeypatch):
    lab = Lab()
    stand_in(monkeypatch, "builtin", lab.record)
    monkeypatch.setattr("p4price_lab.runners.mininet.sandbox.started_ahead", nullcontext)
    monkeypatch.setattr("p4price_lab.cli.run_extras.missing_tool", lambda *_, **__: None)
    monkeypatch.setattr(single, "run_report", lambda saved: "")  # plots take most of a run's time
    Path("test.yaml").write_text(ONE_LINK)
    return lab


def seeds(folder="."):
    paths = sorted(Path(folder).rglob("summary.json"))
    return {str(path.parent): json.loads(path.read_text())["seed"] for path in paths}


def test_no_run_takes_the_place_of_another_unasked(p4price, lab):
    for seed, folder in enumerate("aab"):
        Path(folder).mkdir(exist_ok=True)
        done = p4price("run", shutil.copy("test.yaml", folder), "--seed", seed)
    first = min(Path("results").iterdir())
    assert seeds() == {f"{first}": 0, f"{first}-2": 1, f"{first}-3": 2}
    assert f"{first}-3/report.html" in done.out


def test_a_named_folder_loses_all_of_its_run_and_nothing_else(p4price, lab):
    p4price("run", "test.yaml", "--out", "out", "--pcap", "--baseline")
    theirs = dict.fromkeys(("notes.txt", "pcap/filtered.pcap", "baseline/notes.txt"), b"mine")
    for name in theirs:
        Path("out", name).write_bytes(b"mine")
    assert p4price("run", "test.yaml", "--out", "out", "--seed", 2).status == 0
    assert seeds() == {"out": 2}
    one_run = {name for name in results.FILES if "/" not in name}
    assert {name: data for name, data in contents("out").items() if name not in one_run} == theirs


@pytest.mark.parametrize(
    ("name", "option"), [("pcap/h1.pcap", "--pcap"), ("baseline/scenario.yaml", "--baseline")]
)
def test_a_users_file_in_a_run_may_have_one_of_our_names(p4price, lab, name, option):
    p4price("run", "test.yaml", "--out", "out")
    (path := Path("out", name)).parent.mkdir()
    path.write_text("mine")
    assert p4price("run", "test.yaml", "--out", "out").status == 0
    lab.meanwhile = lambda: pytest.fail("the refusal must come before the run")
    refused = p4price("run", "test.yaml", "--out", "out", option)
    assert (refused.status, path.read_text()) == (2, "mine")
    assert f"{path} would be overwritten" in refused.err


def test_an_edited_scenario_is_replaced_only_by_its_own_run(p4price, lab):
    p4price("run", "test.yaml", "--out", "out", "--baseline")
    edited = ONE_LINK + "# to try next\n"
    for name in ("out/scenario.yaml", "out/baseline/scenario.yaml"):
        Path(name).write_text(edited + "# this too" * ("baseline" in name))
    refused = p4price("run", "test.yaml", "--out", "out")
    assert (refused.status, Path("out/scenario.yaml").read_text()) == (2, edited)
    assert "was edited since it was saved" in refused.err
    assert p4price("run", "out/scenario.yaml", "--out", "out", "--seed", 3).status == 0
    assert seeds() == {"out": 3}
    assert os.listdir("out/baseline") == ["scenario.yaml"]


@pytest.mark.parametrize("is_edited", [False, True])
def test_the_scenario_of_a_run_with_no_digest_counts_while_it_says_what_ran(
    p4price, lab, is_edited
):
    p4price("run", "test.yaml", "--out", "out")
    archive = json.loads(Path("out/recording.json").read_text())
    del archive["scenario_sha256"]
    Path("out/recording.json").write_text(json.dumps(archive))
    Path("out/scenario.yaml").write_text(ONE_LINK + "mtu: 1400\n" * is_edited)
    assert p4price("run", "test.yaml", "--out", "out").status == 2 * is_edited


def test_a_sweeps_point_takes_no_run(p4price, lab):
    cache.keep(Path("point"), essential_files(Run(one_link(), one_link_recording())))
    Path("point/flows.csv").write_text("mine")
    refused = p4price("run", "test.yaml", "--out", "point")
    assert (refused.status, Path("point/flows.csv").read_text()) == (2, "mine")
    assert "is a point of a sweep" in refused.err


def test_a_note_on_a_port_comes_before_the_run(p4price, lab):
    def fail():
        raise P4PriceError("the run began")

    lab.meanwhile = fail
    Path("test.yaml").write_text(ONE_LINK + "  - {from: h1, to: h3, sender: symbiosis}\n")
    said = p4price("run", "test.yaml").err
    assert said.index("Warning: s1 - h3: symbiosis (flow3) slows down") < said.index("starting")
    assert "s1 - h3: symbiosis (flow3) slows down" in p4price("check", "test.yaml").out


def test_a_newer_releases_run_is_not_half_replaced(p4price, lab):
    Path("out").mkdir()
    Path("out/recording.json").write_text('{"format": 99, "run": {}}')
    refused = p4price("run", "test.yaml", "--out", "out")
    assert refused.status == 2 and "newer p4price" in refused.err


@pytest.mark.parametrize("is_new", [True, False])
def test_two_runs_that_share_a_folder_are_both_kept(p4price, lab, is_new):
    if not is_new:
        p4price("run", "test.yaml", "--out", "out")
    lab.meanwhile = lambda: results.save(Path("out"), one_link(), one_link_recording(seed=7))
    done = p4price("run", "test.yaml", "--out", "out", "--seed", 8, "--pcap")
    assert seeds() == {"out": 7, "out-2": 8}
    assert list(Path().rglob("*.pcap")) == [Path("out-2/pcap/h1.pcap")]
    assert done.status == 0 and "out-2/report.html" in done.out


def test_a_run_outlives_its_failed_baseline(p4price, lab):
    def fail():
        raise P4PriceError("switch s1 died")

    lab.meanwhile = lambda: setattr(lab, "meanwhile", fail)
    done = p4price("run", "test.yaml", "--out", "out", "--baseline")
    assert (done.status, seeds()) == (1, {"out": 1})
    assert "switch s1 died" in done.err


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "small", disk], check=True)
    yield disk
    subprocess.run(["umount", disk], check=True)


@pytest.mark.root
def test_on_a_full_disk_the_captures_make_way(p4price, lab, small_disk):
    lab.captured["h1.pcap"] = bytes(250 << 10)
    done = p4price("run", "test.yaml", "--out", "disk/out", "--pcap")
    assert (done.status, seeds()) == (0, {"disk/out": 1})
    assert "captures are given up" in done.err and "gold" in done.out


@pytest.mark.root
def test_a_disk_that_others_have_filled_costs_no_run(p4price, lab, small_disk, monkeypatch):
    Path("spare").mkdir()
    monkeypatch.setattr("tempfile.tempdir", os.path.abspath("spare"))
    lab.meanwhile = lambda: (small_disk / "theirs").write_bytes(bytes(256 << 10))
    done = p4price("run", "test.yaml", "--out", "disk/out")
    (folder,) = seeds("spare")
    assert done.status == 1 and "gold" in done.out
    assert "No space left" in done.err and folder in done.err
    assert os.listdir(small_disk) == ["theirs"]


@pytest.mark.ns3
def test_the_saved_scenario_gives_the_same_figures(p4price, monkeypatch):
    monkeypatch.setattr(single, "run_report", lambda saved: "")
    Path("test.yaml").write_text(ONE_LINK)
    short = ("--target", "ns3", "--seed", 2, "--duration", "2.5s")
    assert p4price("run", "test.yaml", "--out", "first", *short).status == 0
    assert p4price("run", "first/scenario.yaml", "--out", "again", "--target", "ns3").status == 0
    assert Path("again/summary.json").read_text() == Path("first/summary.json").read_text()


@pytest.mark.parametrize("name", ["notes.html", "photo.png", "figure.svg", "paper.pdf"])
def test_a_report_or_a_plot_replaces_only_one_of_its_kind(p4price, lab, name):
    p4price("run", "test.yaml", "--out", "run")
    command = ("compare", "run") if name.endswith("html") else PLAN
    Path(name).write_text("mine")
    refused = p4price(*command, "--out", name)
    assert (refused.status, Path(name).read_text()) == (2, "mine")
    assert f"{name} would be overwritten" in refused.err
    Path(name).unlink()
    assert [p4price(*command, "--out", name).status for _ in range(2)] == [0, 0]


def test_import_writes_through_no_link(p4price):
    topology = {"hosts": {"h1": {}, "h2": {}}, "switches": {"s1": {}}}
    topology["links"] = [["h1", "s1-p1"], ["h2", "s1-p2"]]
    Path("topology.json").write_text(json.dumps(topology))
    assert [p4price("import", "topology.json", "-o", "a.yaml").status for _ in range(2)] == [0, 0]
    Path("link.yaml").symlink_to("elsewhere")
    assert p4price("import", "topology.json", "-o", "link.yaml").status == 2
    assert not Path("elsewhere").exists()


@pytest.fixture
def sudo(monkeypatch):
    monkeypatch.setenv("SUDO_UID", str(USER[0]))
    monkeypatch.setenv("SUDO_GID", str(USER[1]))
    monkeypatch.setenv("MPLCONFIGDIR", "")  # so that the command's own choice is undone


def owners(folder):
    paths = [Path(folder), *Path(folder).rglob("*")]
    return {(path.lstat().st_uid, path.lstat().st_gid) for path in paths}


@pytest.mark.root
def test_under_sudo_every_commands_output_is_the_users(p4price, lab, sudo):
    assert p4price("run", "test.yaml", "--out", "a/run", "--pcap", "--baseline").status == 0
    assert p4price("compare", "a/run", "--out", "b/c").status == 0
    assert p4price("lab", "start", "5", "d/e").status == 0
    write_stamped({Path("f/program.json"): "{}"}, Path("f/stamp"), "0")
    assert [owners(folder) for folder in "abdf"] == [{USER}] * 4
    assert Path().stat().st_uid == 0


@pytest.mark.root
@pytest.mark.parametrize("owner", [USER, (0, 0)], ids=["the user's home", "root's"])
def test_under_sudo_a_build_cache_goes_with_the_home_it_is_in(tmp_path, monkeypatch, sudo, owner):
    os.chown(tmp_path, *owner)
    monkeypatch.setenv("P4PRICE_CACHE", str(tmp_path / ".cache/p4price"))
    cached_build("thing", [], lambda folder: (folder / "thing.so").touch())
    assert owners(tmp_path) == {owner}


@pytest.mark.root
def test_under_sudo_the_plotting_library_leaves_nothing_in_the_users_home(tmp_path, sudo):
    (home := tmp_path / "home").mkdir()
    environment = {"HOME": str(home), "SUDO_UID": "12345", "SUDO_GID": "23456"}
    command = [Path(sys.executable).with_name("p4price"), *PLAN, "--out", "plan.txt"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "must end in .png" in done.stderr  # which it says once Matplotlib has loaded
    assert list(home.iterdir()) == []
