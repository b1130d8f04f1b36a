"""ns-3 is found however its release lays out its files, and one that is too old is refused."""

import subprocess

import pytest

from p4price_lab import runs
from p4price_lab.runners.ns3.build import find_ns3

HEADERS = ("queue-disc.h", "tcp-bbr.h")


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    monkeypatch.setenv("P4PRICE_NS3", str(tmp_path))
    return tmp_path


def install(prefix, include, library, headers=HEADERS):
    modules = ("core", "network", "internet", "traffic-control")
    names = [*(f"{include}/ns3/{h}" for h in headers), *(library.format(m) for m in modules)]
    for name in names:
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).touch()


@pytest.mark.parametrize(
    ("include", "library"),
    [
        ("include/ns3.35", "lib/x86_64-linux-gnu/libns3.35-{}.so"),  # Ubuntu 22.04
        ("include", "lib/aarch64-linux-gnu/libns3-{}.so"),  # later packages
        ("include", "lib/libns3.41-{}-default.so"),  # a build folder
    ],
)
def test_each_layout_is_found(prefix, include, library):
    install(prefix, include, library)
    ns3 = find_ns3()
    assert (ns3.include, ns3.libraries[-1]) == (prefix / include, prefix / library.format("core"))


def test_an_old_release_is_refused_and_hides_no_newer_one(prefix):
    install(prefix, "include/ns3.30", "lib/libns3.30-{}.so", headers=["queue-disc.h"])
    assert "libns3.30-core.so is too old: ns-3 must be 3.35" in runs.unavailable("ns3")
    install(prefix, "include/ns3.35", "lib/libns3.35-{}.so")
    ns3 = find_ns3()
    assert (ns3.include.name, ns3.release) == ("ns3.35", "libns3.35-core.so")


def test_the_chosen_headers_win_over_the_systems(prefix):
    install(prefix, "include", "lib/libns3-{}.so")
    command = ["cc", "-xc", "-M", *find_ns3().include_flags, "-"]
    used = subprocess.check_output(command, input="#include <ns3/queue-disc.h>", text=True)
    assert str(prefix / "include/ns3/queue-disc.h") in used
