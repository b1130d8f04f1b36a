"""A network file is read once its writer has closed or renamed it."""

import errno
import subprocess
import threading
import time

import pytest

from p4price.errors import InputError
from p4price.settings import load_network
from support.waiting import eventually

PAUSE = 0.7  # longer than a file must rest before it is read


def halves(site):
    """The first is a valid file by itself, with no wire."""
    return (
        f"switches:\n  s1:\n    address: {site.address}\n",
        "    wires: [[1, 2]]\n    ports: {2: {rate: 10Mbit, queue: {law: vq, limit: 20}}}\n",
    )


@pytest.mark.parametrize("is_new", [False, True], ids=["in place", "removed first"])
@pytest.mark.parametrize("may_lease", [True, False], ids=["our file", "another user's"])
def test_a_running_controller_waits_for_the_second_half(site, is_new, may_lease, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "only its owner may lease a file")

    first, second = halves(site)
    with site.control() as controller:
        controller.set("s1", 2, limit=7)
        before = site.installed("wires"), site.installed()
        if not may_lease:
            monkeypatch.setattr("fcntl.fcntl", refuse)
        if is_new:
            site.path.unlink()
        with site.path.open("w") as file:
            print(first, end="", file=file, flush=True)
            time.sleep(PAUSE)
            assert (site.installed("wires"), site.installed()) == before
            file.write(second)
        site.log.wait_for("is accepted")
        assert (site.installed("wires"), site.installed()) == before


def test_a_file_that_is_written_by_appending_is_taken_whole(site, monkeypatch):
    first, second = halves(site)
    site.path.write_text(first + second)
    with site.control():
        site.path.write_text(first)
        site.log.wait_for("has lost its end")
        time.sleep(PAUSE)
        assert len(site.installed("wires")) == 2
        with site.path.open("a") as file:
            file.write(second)
        site.log.wait_for("is accepted")

        monkeypatch.setattr("p4price.daemon.filewatch._APPENDING_SECONDS", PAUSE)
        site.path.write_text(first)
        eventually(lambda: not site.installed("wires"))


def test_a_live_change_returns_with_a_port_that_the_file_lost(site):
    with site.control() as controller:
        controller.set("s1", 2, limit=7)
        changed = site.installed()
        site.save(ports={})
        site.log.wait_for("port 2 follows the file again")
        site.save()
        site.log.wait_for("and so is its live change")
        assert site.installed() == changed


def test_a_rename_ends_the_wait_though_the_file_is_still_open(site):
    draft = site.path.with_name("draft")
    with site.control(), draft.open("w") as file:
        print(halves(site)[0], file=file, flush=True)
        draft.replace(site.path)
        site.log.wait_for("reloaded")


@pytest.mark.parametrize("reader", ["controller", "load_network"])
def test_a_start_waits_for_the_second_half(site, reader):
    first, second = halves(site)
    with site.path.open("w") as file:
        print(first, end="", file=file, flush=True)
        threading.Timer(PAUSE, lambda: (file.write(second), file.close())).start()
        if reader == "load_network":
            assert load_network(site.path).switches["s1"].wires == ((1, 2),)
        else:
            with site.control():
                assert len(site.installed("wires")) == 2


def test_a_writer_that_never_closes_is_an_error_unless_it_is_the_caller(site, monkeypatch):
    monkeypatch.setattr("p4price.settings.writers._PATIENCE", 0.1)
    with site.path.open("a") as file:
        assert load_network(site.path).switches
        writer = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file)
    with writer, pytest.raises(InputError, match="open for writing"):
        load_network(site.path)
