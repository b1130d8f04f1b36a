"""Admission as a library call and as a command, on loopback."""

import math
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

from p4price.cli import build_app
from p4price.errors import InputError, P4PriceError
from p4price_hosts.admission import Gateway, probe, threshold_of
from p4price_hosts.cli import admit
from p4price_hosts.tcp import marks as tcp_marks
from support.lab import on_live_network
from support.udp import in_background
from support.udp_admit import ask

NOT_ECT, ECT_1, CE = 0, 1, 3
SS = """\
0 0 192.0.2.1:40000 192.0.2.2:80 ts sack ecn ecnseen delivered:{} delivered_ce:{} retrans:0/{}
0 0 192.0.2.1:40001 192.0.2.2:80 ts sack cubic delivered:{}
"""


@contextmanager
def echo(field_of):
    """Answers probe n as if it had arrived with the ECN field `field_of(n)`, or None if lost."""
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        sock.bind(("127.0.0.1", 0))
        sock.settimeout(0.01)

        def answer():
            with suppress(TimeoutError):
                data, peer = sock.recvfrom(100)
                if (field := field_of(int.from_bytes(data[16:20], "big"))) is not None:
                    sock.sendto(bytes([0x1B, field]) + data[2:], peer)

        with in_background(answer):
            yield f":{sock.getsockname()[1]}"


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return lambda *words: CliRunner().invoke(build_app(), ["admit", *words])


def test_the_threshold_is_marks_a_second_over_packets_a_second():
    assert threshold_of(2.4e6, weight=2) == pytest.approx(40 / 200)
    with pytest.raises(InputError, match="rate is nan"):
        threshold_of(math.nan)


def test_an_empty_host_is_not_taken_for_this_machine(command):
    assert "give a host" in str(command("", "--rate", "2Mbit").exception)


def test_a_gateway_averages_each_destination_with_fading_weights():
    gateway = Gateway(memory=2)
    gateway.observe("far", 1000, 300, now=10)
    gateway.observe("far", 1000, 0, now=12)
    price = 300 / math.e / (1000 / math.e + 1000)
    assert gateway.admit("far", 0.1, now=12).price == pytest.approx(price, rel=1e-4)
    assert gateway.admit("far", 0.09, now=12) and not gateway.admit("far", 0.08, now=12)
    # The 110 marks have faded to under one after 2 ln 110 = 9.4 s.
    assert [gateway.admit("far", 0.02, now).cause for now in (21.2, 21.6)] == [None, "unknown"]


def test_a_gateway_does_not_take_a_path_with_too_little_traffic_for_a_free_one():
    gateway, small, large = Gateway(), threshold_of(2e6), threshold_of(20e6, weight=10)
    assert not gateway.admit("far", small, now=0)
    gateway.observe("far", 100, 0, now=0)  # 6 Mb/s, over its memory of 200 ms
    assert gateway.admit("far", small, now=0)
    assert not gateway.admit("far", large, now=0)
    assert not gateway.admit("far", small, now=60)


@pytest.mark.realtime
@pytest.mark.parametrize(
    ("fourth", "status", "words"),
    [
        (ECT_1, 0, "admitted: 10 probes came back unmarked"),
        (CE, admit.REFUSED, "refused: a probe was marked"),
        (None, admit.REFUSED, "refused: a probe was lost"),
    ],
)
def test_one_bad_probe_refuses(command, fourth, status, words):
    with echo(lambda number: fourth if number == 3 else ECT_1) as address:
        result = command(address, "--rate", "2.4Mbit")
    assert (result.exit_code, result.output[: len(words)]) == (status, words)


@pytest.mark.realtime
@pytest.mark.parametrize(("field", "words"), [(NOT_ECT, "clears the ECN"), (None, "answered no")])
def test_a_path_that_tells_no_price_is_an_error_and_not_a_verdict(field, words):
    with echo(lambda _: field) as address, pytest.raises(P4PriceError, match=words):
        probe(address, 0.5, timeout=0.3)


@pytest.mark.realtime
@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]"])
def test_our_own_server_echoes_until_it_is_stopped(host):
    serve = [Path(sys.executable).with_name("p4price"), "admit", "--serve", f"{host}:0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[-1]
            assert Gateway().admit_or_probe(address, 0.2).probes == 5
        finally:
            server.terminate()
    with pytest.raises(P4PriceError, match="nothing is listening"):
        probe(address, 0.2)


@pytest.mark.parametrize(("weight", "status"), [("1", admit.REFUSED), ("2", 0)])
def test_passive_counts_the_new_marks_and_losses_of_ecn_connections(
    command, monkeypatch, weight, status
):
    listings = iter([SS.format(5000, 2000, 7, 10), SS.format(5990, 2140, 17, 90_000)])
    monkeypatch.setattr(tcp_marks, "run_tool", lambda *_, **__: next(listings))
    options = ["--rate", "2.4Mbit", "--mode", "passive", "--watch", "1ms", "--weight", weight]
    result = command("127.0.0.1", *options)
    assert result.exit_code == status
    assert "the price was 15.0% over 1,000 packets" in result.output


@pytest.mark.parametrize(("rtt", "lost", "status"), [(21, 0, 0), (110, 0, 3), (21, 2, 3)])
def test_passive_refuses_a_full_path_that_sets_no_price(command, monkeypatch, rtt, lost, status):
    line = "0 0 a:1 b:2 ecn cubic rtt:{}/0.4 delivered:{} retrans:0/{} minrtt:20.1"
    listings = iter([line.format(rtt, 100, 0), line.format(rtt, 500, lost)])
    monkeypatch.setattr(tcp_marks, "run_tool", lambda *_, **__: next(listings))
    assert command("127.0.0.1", "--rate", "2Mbit", "--mode", "passive").exit_code == status


@pytest.mark.root
@pytest.mark.parametrize(
    ("queue", "beside", "statuses"),
    [
        (
            "{law: sbrm}",
            None,
            {"--rate 20Mbit": 3, "--rate 11Mbit --weight 99": 3, "--rate 5Mbit": 0},
        ),
        ("{law: none}", b"cubic", {"--rate 2Mbit": 3}),
    ],
    ids=["idle", "drop-tail"],
)
def test_a_call_is_admitted_only_where_its_rate_fits(queue, beside, statuses):
    scenario = (
        f"duration: 60s\ntopology: {{kind: dumbbell, rate: 10Mbit, rtts: 20ms, queue: {queue}}}\n"
        "flows: [{from: sender1, to: receiver, traffic: ping}]"
    )
    assert on_live_network(scenario, "builtin", partial(ask, list(statuses), beside)) == statuses


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([":9"], "give a host and the call's rate"),
        ([":9", "--rate", "fast"], "--rate"),
        ([":9", "--rate", "10Gbit"], "41,667 probes"),
        ([":9", "--rate", "1Mbit", "--mode", "guess"], "--mode"),
    ],
)
def test_bad_input(command, words, message):
    error = command(*words).exception
    assert isinstance(error, InputError) and message in str(error)
