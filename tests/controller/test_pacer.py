"""Steps that share a thread."""

import threading
import time

import pytest

from p4price.connect import connect
from p4price.daemon.pacer import Pacer
from p4price.errors import P4PriceError
from p4price.switch import Change, Entry, Update
from p4price_switch.server.device import Device


def test_a_group_takes_turns_and_one_that_hangs_holds_up_no_other():
    pacer, log, released, ended = Pacer(), [], threading.Event(), threading.Semaphore(0)

    def step(name):
        log.append(f"{name} asks")
        yield
        if name == "hung":
            released.wait(60)
        log.append(f"{name} tunes")
        ended.release()

    phase = time.monotonic() / 0.2 % 1  # so that all three have the same turn
    for name in ("hung", "a", "b"):
        pacer.book(step(name), 0.2, phase)
    pacer.start()
    assert ended.acquire(timeout=30) and ended.acquire(timeout=30)
    assert sorted(log) == ["a asks", "a tunes", "b asks", "b tunes", "hung asks"]
    released.set()
    assert ended.acquire(timeout=30)
    pacer.stop()


def test_a_step_in_stages_reads_its_own_writes_and_is_told_of_a_refusal(site):
    wire = Entry("wires", (7,), "forward", (1,))

    def step(now):
        client.write([Update(Change.INSERT, wire)])
        assert wire in client.read_entries("wires")
        client.write([Update(Change.INSERT, wire)])

    with connect(site.settings, "s1") as connection:
        client = connection.switch
        with pytest.raises(P4PriceError, match=r"refused to insert .* \(ALREADY_EXISTS"):
            list(client.in_stages(step))


def test_a_step_gives_up_on_a_switch_that_hangs(site, monkeypatch):
    with connect(site.settings, "s1") as connection:
        client, step = connection.switch, connection.controller.step
        list(client.in_stages(step))
        monkeypatch.setattr(Device, "read", lambda *_: time.sleep(1))
        client.call_timeout = 0.1
        with pytest.raises(P4PriceError, match=r"reading counters failed \(DEADLINE_EXCEEDED"):
            list(client.in_stages(step))
