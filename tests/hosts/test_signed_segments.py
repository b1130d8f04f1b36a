"""Nothing of ours may change a segment that TCP-MD5, TCP-AO or IPsec has signed."""

import os
import socket
import struct
from contextlib import ExitStack

import pytest

from p4price_hosts import mark_slow_start
from support.kernel_tcp import algorithm, marks_heard, transfer
from support.marking_path import ADDRESSES, MarkingPath, Packet
from support.priced_command import PricedCommand

pytestmark = pytest.mark.root

TCP_MD5SIG, TCP_AO_ADD_KEY = 14, 38
AUTHENTICATION_HEADER = 51
SLOW_START_BIT = 0x02
SECRET = b"a shared secret"


def sockaddr(address):
    if ":" in address:
        packed = struct.pack("H6x", socket.AF_INET6) + socket.inet_pton(socket.AF_INET6, address)
    else:
        packed = struct.pack("H2x", socket.AF_INET) + socket.inet_aton(address)
    return packed.ljust(128, b"\0")


def md5(peer):
    key = sockaddr(peer) + struct.pack("2xH4x80s", len(SECRET), SECRET)
    return lambda sock: sock.setsockopt(socket.IPPROTO_TCP, TCP_MD5SIG, key)


def ao(peer):
    prefix = 128 if ":" in peer else 32
    key = sockaddr(peer) + struct.pack("64s10xB4xB80s", b"hmac(sha1)", prefix, len(SECRET), SECRET)
    return lambda sock: sock.setsockopt(socket.IPPROTO_TCP, TCP_AO_ADD_KEY, key)


def has_tcp_ao():
    with open("/sys/kernel/btf/vmlinux", "rb") as types:
        return b"\0ao_info\0" in types.read()


def marking_slow_start(path):
    for host in (path.near, path.far):
        marker = ExitStack()
        host.thread.submit(marker.enter_context, mark_slow_start("wire")).result()
        path.callback(lambda host=host, marker=marker: host.thread.submit(marker.close).result())


@pytest.mark.parametrize(
    "signed",
    [md5, pytest.param(ao, marks=pytest.mark.skipif(not has_tcp_ao(), reason="no TCP-AO here"))],
)
def test_a_signed_connection_works_under_slow_start_and_exec(signed):
    def has_the_bit(packet, _outbound):
        assert not packet.tcp[12] & SLOW_START_BIT

    with MarkingPath(0.002, {"tcp_ecn": 2}) as path, PricedCommand("--weight", "50") as command:
        marking_slow_start(path)
        flows = []
        for new_socket in (socket.socket, command.new_socket):
            path.near.new_socket = path.far.new_socket = new_socket
            for ip, (near, far) in ADDRESSES.items():
                flows.append(path.connect(signed(far), signed(near), ip=ip, p=0.25))
                flows[-1].loses = has_the_bit
        transfer(path, 40_000)
        for flow in flows[2:]:
            assert algorithm(flow.sender).startswith("p4price")
            assert marks_heard(flow.sender) >= flow.marks > 0
    assert ["TCP-AO" in line for line in command.warnings] == [True] * (signed is ao)


@pytest.mark.parametrize("ip", [4, 6])
def test_the_slow_start_bit_goes_only_on_a_syn_that_is_not_signed(ip):
    """The segments are made here, since not every kernel has TCP-AO or AH."""

    def syn(options):
        return struct.pack("!2H2I2B3H", 1, 2, 3, 0, 80 + 4 * len(options), 2, 9, 0, 0) + options

    mss, ah = bytes([2, 4, 5, 180]), struct.pack("!2BxxII12x", socket.IPPROTO_TCP, 4, 1, 1)
    cases = [
        (socket.IPPROTO_TCP, syn(bytes([2, 4, 19, 29])), True),  # their kinds, as a value
        (socket.IPPROTO_TCP, syn(bytes([1] * 40)), True),
        (socket.IPPROTO_TCP, syn(mss + bytes([29, 16]) + bytes(14)), False),  # RFC 5925, 2.2
        (socket.IPPROTO_TCP, syn(bytes([1] * 22 + [19, 18]) + bytes(16)), False),  # RFC 2385, 3.0
        (socket.IPPROTO_TCP, syn(bytes([2, 0, 0, 0])), False),
        (AUTHENTICATION_HEADER, ah + syn(mss), False),  # RFC 4302, 2
    ]
    with MarkingPath(0, {}) as path:
        marking_slow_start(path)
        os.set_blocking(path.near.tun, True)
        family = socket.AF_INET if ip == 4 else socket.AF_INET6
        for protocol, sent, gets_the_bit in cases:
            with path.near.thread.submit(socket.socket, family, 3, protocol).result() as raw:
                raw.sendto(sent, (ADDRESSES[ip][1], 0))
            while (packet := Packet(bytearray(os.read(path.near.tun, 2000)))).protocol != protocol:
                pass
            assert packet.tcp[12] & SLOW_START_BIT if gets_the_bit else packet.tcp == sent
