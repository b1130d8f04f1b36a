"""Handshakes that lose segments. Linux resends those without ECN (RFC 3168, 6.1.1.1)."""

import subprocess

import pytest

from p4price_hosts import has_accurate_ecn
from support.kernel_tcp import (
    algorithm,
    cubic,
    data_dscps,
    marks_heard,
    priced,
    transfer,
    transfer_back,
)
from support.marking_path import CE, NOT_ECT, SYN, MarkingPath
from support.priced_command import P4PRICE, PricedCommand

pytestmark = pytest.mark.root

ECE = 0x40
PRICED_BOTH_WAYS = {(0b000011, True), (0b000011, False)}


def losing(syns=0, syn_acks=0, acks=0):
    left = {(True, True): syns, (True, False): syn_acks, (False, True): acks}

    def loses(packet, outbound):
        kind = (bool(packet.tcp[13] & SYN), outbound)
        left[kind] = left.get(kind, 0) - 1
        return left[kind] >= 0

    return loses


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setenv("P4PRICE_RUN_DIR", str(tmp_path / "run"))
    subprocess.run([P4PRICE, "host", "install"], check=True)
    yield
    subprocess.run([P4PRICE, "host", "remove"], check=True)


@pytest.mark.parametrize("ecn", [2, 3] if has_accurate_ecn() else [2])
def test_two_ends_under_exec_stay_priced_whatever_the_handshake_loses(request, ecn):
    if ecn == 2:
        request.getfixturevalue("installed")
    cases = [(1, 0, 0), (2, 0, 0), (0, 1, 0), (0, 2, 0), (0, 3, 0), (1, 1, 0), (2, 0, 1)]
    sysctls = {"tcp_ecn": ecn, "tcp_early_retrans": 0}
    with MarkingPath(0.002, sysctls) as path, PricedCommand("--weight", "100") as command:
        path.near.new_socket = path.far.new_socket = command.new_socket
        flows = {(*c, ip): path.connect(None, None, p=0.25, ip=ip) for c in cases for ip in (4, 6)}
        dscps = {case: data_dscps(flow) for case, flow in flows.items()}
        for case, flow in flows.items():
            flow.loses = losing(*case[:3])
        transfer(path, 60_000)
        transfer_back(path, 1000)
        for case, flow in flows.items():
            assert dscps[case] == PRICED_BOTH_WAYS, case
            assert marks_heard(flow.sender) == flow.marks >= 10, case

        def mark_data(packet, _outbound):
            packet.tos |= CE * packet.has_data

        for flow in flows.values():
            flow.on_packet = mark_data
        transfer_back(path, 1000)
        assert [marks_heard(flow.receiver) for flow in flows.values()] == [1] * len(flows)
    assert command.warnings == []


def test_a_lost_syn_to_a_stock_server_is_named_as_the_cause():
    with MarkingPath(0.002, {"tcp_ecn": 2}) as path, PricedCommand() as command:
        path.near.new_socket = command.new_socket
        flow = path.connect(None, None)
        flow.loses, dscps = losing(syns=1), data_dscps(flow)
        transfer(path, 5000)
        assert (algorithm(flow.sender), flow.ect, dscps) == ("reno", 0, {(0, True)})
    (warning,) = command.warnings
    assert "SYN-ACK was lost and Linux resent it without ECN" in warning


def test_no_end_sends_ect_that_the_path_or_the_peer_cannot_take(tcp):
    def drops_ecn(packet, outbound):
        return outbound and (packet.tos & 3 != NOT_ECT or packet.tcp[13] & ECE)

    def clears_ece(packet, _outbound):
        packet.tcp[13] &= ~0xC0
        packet.store_tcp()

    with MarkingPath(0.002, {"tcp_ecn": 2}) as path:
        hole, cleared, changed = (path.connect(priced(tcp), tcp.make_listener) for _ in range(3))
        hole.loses, cleared.loses, changed.loses = drops_ecn, clears_ece, losing(syns=1)
        cubic(changed.listener)
        changed.p = 0.25
        transfer(path, 60_000)
        for flow in (hole, cleared):
            assert (algorithm(flow.sender), flow.ect) == ("reno", 0)
            assert "the path did not let" in tcp.status(flow.sender).fallback
        assert algorithm(changed.receiver) == "cubic"
        assert marks_heard(changed.sender) >= changed.marks > 0
