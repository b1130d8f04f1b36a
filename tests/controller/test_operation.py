"""The running controller: live changes, metrics and its commands, over real gRPC."""

import json
import os
import socket
import stat
import subprocess
import sys
import threading

import pytest

from frames import full_size
from p4price.cli.control import _say
from p4price.connect import claim
from p4price.daemon import metrics
from p4price.errors import InputError, P4PriceError
from p4price.service import Controller, Remote
from p4price.settings import SwitchSettings, load_network
from p4price.status import measure
from support.operating import (
    scrape,
    switch_with_ports,
)
from support.waiting import eventually


def test_a_live_change_outlives_a_restart_and_leaves_the_file_alone(site):
    text = site.path.read_text()
    with site.control():
        original = site.installed()
        assert "vq with limit 7" in site.command("set", "s1", "2", "limit=7")
        changed = site.installed()
    assert changed != original
    assert site.path.read_text() == text

    with site.control(standby=True):  # which waits for the first one's stream to close
        site.log.wait_for("configured, 0 entries written")
        site.log.wait_for("port 2 stays as set")
        assert "s1 port 2 is set live" in site.command("status", "--over", "0.01")
        site.command("set", "s1", "2", "--reset")
        assert site.installed() == original
    assert os.listdir(site.path.parent) == [site.path.name]


def test_a_refused_change_changes_nothing(site):
    with pytest.raises(P4PriceError, match="no controller on this machine"):
        site.command("set", "s1", "2", "limit=7")
    with site.control() as controller:
        before = site.installed()
        with pytest.raises(InputError, match="the port is '2'"):
            controller.set("s1", "2", limit=7)
        for words, message in [
            ("s2 2 limit=7", "there is no switch 's2'"),
            ("s1 9 limit=7", "there is no port 9; the ports are: 1, 2"),
            ("s1 2 limit=7 theta=2", "s1 port 2: theta: '2' is outside the range"),
            ("s1 2 limit", "write KEY=VALUE"),
            ("s1 2 limit=7 limit=8", "given twice"),
            ("s1 2", "give either values"),
        ]:
            with pytest.raises(InputError, match=message):
                site.command("set", *words.split())
        assert site.installed() == before
        (control_socket,) = site.path.with_suffix(".yaml.live").iterdir()
        assert stat.S_IMODE(control_socket.stat().st_mode) == 0o600


def test_a_fault_in_a_thread_is_raised_even_if_nobody_waits(site):
    def say(line):
        if "used" in line:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), site.control(say=say, report_every=0.01) as controller:
        eventually(lambda: controller._crash)


@pytest.mark.parametrize("seconds", [-1, float("nan"), float("inf")])
def test_the_api_refuses_what_is_no_time(site, seconds):
    with pytest.raises(InputError, match="interval"):
        site.control(interval=seconds)
    with pytest.raises(InputError, match="seconds"):
        measure(load_network(site.path), seconds)


def test_the_log_goes_on_after_a_full_disk(capfd, monkeypatch):
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:
        patch.setitem(_say.__globals__, "_STANDARD_OUTPUT", full.fileno())
        _say("lost")
    _say("kept")
    assert capfd.readouterr().out == "kept\n"


def test_metrics_status_and_top_count_what_a_trial_would_mark(site, monkeypatch):
    site.save({"law": "vq", "limit": 1, "theta": 0.01, "observe": True, "count_flows": True})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(metrics, "DEFAULT_PORTS", [taken.getsockname()[1]])
        with pytest.raises(P4PriceError, match="already in use"):
            site.control(metrics=f"127.0.0.1:{taken.getsockname()[1]}").__enter__()
        with site.control(metrics=True) as controller:
            assert controller.metrics_url.startswith("http://127.0.0.1:")
            frames = site.ports[2].frames()
            for _ in range(10):
                site.ports[1].send(full_size())
                assert next(frames) == full_size()
            sent = ("p4price_port_sent_packets_total", "2", "s1")
            eventually(lambda: scrape(controller.metrics_url).get(sent) == 10)
            found = scrape(controller.metrics_url)
            assert found["p4price_port_sent_bytes_total", "2", "s1"] == 10 * 1514
            assert found["p4price_port_marked_packets_total", "2", "s1"] >= 1
            assert found["p4price_port_rate_bits_per_second", "2", "s1"] == 1e7
            assert found["p4price_switch_role", "primary", "s1"] == 1

            (port,) = json.loads(site.command("status", "--json", "--over", "0.01"))
            assert (port["switch"], port["port"], port["utilisation"]) == ("s1", 2, 0)
            assert "only observes" in site.command("top", "-n", "1", "--every", "0.1")


def test_a_folder_that_cannot_be_made_only_costs_live_changes(site):
    with site.control(state=site.path / "live") as controller:
        site.log.wait_for("`p4price set` will not work")
        before = site.installed()
        with pytest.raises(P4PriceError, match="cannot be written"):
            controller.set("s1", 2, limit=7)
        assert site.installed() == before


def test_damaged_live_changes_are_named(site):
    folder = site.path.parent / ("long" * 30)  # too long for a socket's name
    folder.mkdir()
    (folder / "s1.json").write_text('{"ports": {"2": ')
    with pytest.raises(InputError, match=r"Remove .*s1\.json to go back"):
        site.control(state=folder).__enter__()
    (folder / "s1.json").unlink()
    with site.control(state=folder, standby=True):
        site.log.wait_for("configured")
        assert Remote(site.path, folder).set("s1", 2, rate="5Mbit").rate == 5e6


def test_wait_returns_when_told_to_stop(site):
    def say(line):
        site.log(line)
        if "0.0% used" in line:
            stop.set()

    stop = threading.Event()
    with Controller(load_network(site.path), say=say, report_every=0.01) as controller:
        controller.wait(stop)
    assert site.log[0].startswith("s1: configured")


def test_a_shell_that_writes_borrows_the_switch(site):
    script = (
        "print('wires:', len(list(table_entry['wires'].read())))\n"
        "te = table_entry['wires'](action='forward'); te.match['port'] = '1'; te.delete()\n"
    )
    home = {"IPYTHONDIR": str(site.path.parent)}
    command = [os.path.join(os.path.dirname(sys.executable), "p4price"), "shell", site.path]
    with site.control():
        shell = subprocess.run(
            [*command, "--write"],
            input=script,
            text=True,
            capture_output=True,
            env=os.environ | home,
        )
        assert "Error" not in shell.stdout + shell.stderr
        assert "wires: 2" in shell.stdout
        site.log.wait_for("configured, 1 entries written")


def test_a_switch_on_localhost_knows_its_user():
    with (
        switch_with_ports(host="localhost") as (address, _),
        claim(SwitchSettings(address=address), "s1") as connection,
    ):
        assert connection.switch.bid.has_won
