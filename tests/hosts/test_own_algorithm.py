"""A program under `p4price exec` that chooses its own congestion control, judged on the wire."""

import socket

import pytest

from p4price_hosts import Feedback
from support.kernel_tcp import algorithm, cubic, data_dscps, priced, reno, transfer, transfer_back
from support.marking_path import MarkingPath
from support.priced_command import PricedCommand

pytestmark = pytest.mark.root

PRICED = 0b000011


def dscp(sock):
    is_v4 = sock.family == socket.AF_INET
    option = (socket.IPPROTO_IP, socket.IP_TOS) if is_v4 else (41, socket.IPV6_TCLASS)
    return sock.getsockopt(*option) >> 2


def test_a_socket_with_its_own_algorithm_is_a_classic_flow_and_is_shown_as_one():
    moments = ("early", "handshake", "connected", "sending", "never")
    with MarkingPath(0.002, {"tcp_ecn": 2}) as path, PricedCommand() as command:
        path.near.new_socket = path.far.new_socket = command.new_socket
        flows = {
            (moment, ip): path.connect(*[cubic if moment == "early" else None] * 2, ip=ip)
            for moment in moments
            for ip in (4, 6)
        }

        def choose(moment, *ends):
            for sock in (getattr(flows[moment, ip], end) for ip in (4, 6) for end in ends):
                cubic(sock)
                assert dscp(sock) == 0

        choose("handshake", "sender", "listener")
        for flow in flows.values():
            flow.to_send = 0
        path.run_until(lambda: all(flow.receiver for flow in flows.values()))
        choose("connected", "sender", "receiver")
        transfer(path, 10_000)
        choose("sending", "sender", "receiver")
        with pytest.raises(FileNotFoundError):
            flows["never", 4].sender.setsockopt(6, socket.TCP_CONGESTION, b"no such thing")
        dscps = {case: data_dscps(flow) for case, flow in flows.items()}
        transfer(path, 20_000)
        transfer_back(path, 5000)

        for case, flow in flows.items():
            wanted = PRICED if "never" in case else 0
            assert dscps[case] == {(wanted, True), (wanted, False)}, case
            ends = {algorithm(flow.sender)[:7], algorithm(flow.receiver)[:7]}
            assert ends == {"p4price" if wanted else "cubic"}, case
        assert command.connections().startswith("4 ebpf-echo, 16 not priced (classic flows")
    assert sum("chose its own congestion control" in line for line in command.warnings) == 1


def test_the_peer_of_such_a_socket_stops_counting_on_its_echo(tcp):
    with MarkingPath(0.002, {"tcp_ecn": 2}) as path:
        flows = [
            path.connect(priced(tcp, law=law), tcp.make_listener) for law in ("price", "mcp") * 2
        ]
        for flow in flows[:2]:
            reno(flow.listener)
        transfer(path, 3000)
        for flow in flows[2:]:
            reno(flow.receiver)
        transfer(path, 6000)
        for flow, law in zip(flows, ("rm", "reno") * 2, strict=True):
            status = tcp.status(flow.sender)
            assert (status.feedback, status.law, dscp(flow.sender)) == (Feedback.CLASSIC, law, 0)
            assert "the peer's program chose" in status.fallback
            assert tcp.status(flow.receiver).law == "reno"
