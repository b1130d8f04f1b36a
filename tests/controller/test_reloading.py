"""A running controller follows its network file, however that is saved."""

from contextlib import ExitStack

import pytest

from p4price.daemon import filewatch
from p4price.daemon.filewatch import FileWatch
from p4price.errors import P4PriceError
from p4price.service import Role
from p4price.settings import load_network
from p4price.targets.traffic.builtin import BuiltinManager
from support.operating import (
    VQ,
    network_text,
    scrape,
    switch_entry,
    switch_with_ports,
)
from support.waiting import eventually


def test_an_edit_overtakes_a_live_change_only_on_its_own_port(site):
    with site.control() as controller:
        controller.set("s1", 2, limit=7)
        changed = site.installed()
        site.save(routes=[{"prefix": "10.0.0.0/8", "port": 1}])
        site.log.wait_for("reloaded, 1 entries written")
        assert site.installed() == changed

        site.save({"law": "red"})
        site.log.wait_for("port 2 follows the file again")
        assert len(site.installed("red_queues")) == 1
        site.save()
        site.log.wait_for("reloaded")
        eventually(lambda: site.installed() not in ([], changed))


def test_a_bad_file_is_refused_for_all_its_switches(site):
    def save(queue, **ports):
        second = switch_entry(other) | {"ports": ports}
        site.path.write_text(network_text(s1=switch_entry(site.address, queue), s2=second))

    with switch_with_ports() as (other, _):
        save(VQ)
        with site.control():
            before = site.installed()
            save(VQ | {"limit": 5}, **{"2": {"rate": "fast"}})
            assert "s2.ports.2.rate" in site.log.wait_for("the old settings stay in force")
            save(VQ | {"limit": 5}, **{"9": {"rate": "1Mbit"}})
            assert "has no port 9" in site.log.wait_for("the old settings stay in force")
            site.path.unlink()
            assert "cannot be read" in site.log.wait_for("the old settings stay in force")
            assert site.installed() == before

            site.save(VQ | {"limit": 5})
            site.log.wait_for("s2: let go")
            eventually(lambda: site.installed() != before)


def test_a_switch_that_refuses_an_edit_midway_keeps_running_as_it_was(site, monkeypatch):
    def refuse(*_):
        raise P4PriceError("it has one queue")  # as BMv2 has by default

    with site.control(metrics=True) as controller:
        before = site.installed()
        with monkeypatch.context() as patch:
            patch.setattr(BuiltinManager, "share", refuse)
            site.save({"service": "rd"})
            assert "one queue" in site.log.wait_for("keeps its old settings")
        assert site.installed() == before
        assert controller.roles() == {"s1": Role.PRIMARY}
        assert scrape(controller.metrics_url)["p4price_refused_reloads_total",] == 1
        site.save({"service": "rd"})
        site.log.wait_for("reloaded")
        eventually(lambda: site.installed() == [])


def test_a_switch_that_comes_back_to_a_file_that_it_cannot_take_gets_the_old_settings(site):
    with ExitStack() as stack, ExitStack() as first:
        site.address, _ = first.enter_context(switch_with_ports())
        site.save()
        site.settings = load_network(site.path).switches["s1"]
        stack.enter_context(site.control(interval=3600))  # no step will notice the restart
        before = site.installed()
        first.close()
        site.log.wait_for("Trying again")
        site.save(ports={9: {"rate": "1Mbit"}})
        site.log.wait_for("is accepted")
        stack.enter_context(switch_with_ports(tcp_port=int(site.address.rpartition(":")[2])))
        assert "has no port 9" in site.log.wait_for("keeps its old settings")
        assert site.installed() == before


def in_place(path):
    with path.open("w") as file:
        yield
        file.write("half")
        file.flush()
        yield
        file.write(" and half")


def by_renaming(path):
    path.with_name("draft").write_text("new")
    yield
    path.with_name("draft").replace(path)


def by_moving_aside(path):
    path.rename(path.with_name("backup"))
    yield
    path.write_text("new")


def by_swapping_a_link(path):
    path.with_name("draft").write_text("new")
    path.with_name("link").symlink_to("draft")
    yield
    path.with_name("link").replace(path)


@pytest.mark.parametrize("save", [in_place, by_renaming, by_moving_aside, by_swapping_a_link])
def test_a_save_is_seen_once_and_only_when_it_is_over(save, tmp_path, monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            self.now += 0.1
            return self.now

    monkeypatch.setattr(filewatch, "time", Clock())
    path = tmp_path / "network.yaml"
    path.write_text("old")
    watcher = FileWatch(path)
    for _ in save(path):
        assert not any(watcher.has_changed() for _ in range(3))
    assert sum(watcher.has_changed() for _ in range(20)) == 1
