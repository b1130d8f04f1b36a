"""Strangers, and datagrams that make no sense. The seeded ones meet a build with the sanitizers."""

import ctypes
import random
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from p4price.base.resources import resource
from p4price_hosts.dispatch import law_includes
from p4price_hosts.udp import native
from p4price_hosts.udp.native import State
from support import udp_peer
from support.marking_path import CLONE_NEWNET
from support.udp import Receiver, send
from support.udp_peer import (
    ACCEPT,
    ACK,
    CHECKED,
    CLOSE,
    DATA,
    DIGEST,
    LAST,
    OPEN,
    ROOM,
    VERDICT,
    Header,
    open_transfer,
    udp_socket,
)

PAYLOAD = random.Random(4).randbytes(100_000)
MARKER = 0x0123456789ABCDEF


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("udp") / "sanitized"
    units = [path for path in native.sources() if path.suffix == ".c"]
    flags = ["-std=gnu11", "-D_GNU_SOURCE", "-pthread", "-g", "-Wall", "-Wextra", "-Werror"]
    flags += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{resource('hosts')}"]
    driver = Path(__file__).with_name("sanitized.c")
    subprocess.run(["cc", *flags, *law_includes(), driver, *units, "-o", path], check=True)
    return path


@contextmanager
def running(program, role, sock, **files):
    """Yields the process. Afterwards it must have ended, with no word from a sanitizer."""
    command = [program, role, str(sock.fileno())]
    with subprocess.Popen(
        command, pass_fds=[sock.fileno()], stderr=subprocess.PIPE, **files
    ) as end:
        try:
            yield end
            assert end.communicate(timeout=30)[1] == b""
        finally:
            end.kill()


def replies_to(sock, datagrams, token=0):
    """A known OPEN follows them, so its answer shows that no more will come."""
    for datagram in (*datagrams, Header(OPEN, time=MARKER, token=token).pack()):
        sock.send(datagram)
    replies = []
    while udp_peer.header_of(reply := sock.recv(99)).time != MARKER:
        replies.append(reply)
    return replies


def number(dice, bits):
    """Small, at a boundary, or anything."""
    near_boundary = (1 << dice.randrange(bits + 1)) + dice.randint(-1, 1)
    return dice.choice([dice.randrange(8), near_boundary, dice.getrandbits(bits)]) % (1 << bits)


def junk(
    dice,
    token,
    *,
    types=(OPEN, ACCEPT, DATA, DATA, DATA, ACK, ROOM, VERDICT, 0, 0x22),
    size=None,
    time=None,
):
    size = size or number(dice, 16)
    flags = dice.choice([0, 0, 0, dice.getrandbits(8)])
    header = Header(
        dice.choice(types), flags, size, token, time or number(dice, 64), number(dice, 64)
    )
    if header.type == OPEN:  # a keep-alive that claims too much ends a transfer, as CLOSE does
        header = header._replace(segment=0)
    counts = b"".join(number(dice, 32).to_bytes(4, "big") for _ in range(5))
    length = dice.choice([size, size, size, 20, number(dice, 14)]) % 12_000
    datagram = header.pack() + (counts + dice.randbytes(length))[:length]
    return datagram[: dice.randrange(45)] if dice.random() < 0.1 else datagram


def test_siphash_gives_its_papers_value(program):
    printed = subprocess.run([program, "siphash", "15"], capture_output=True, text=True).stdout
    assert printed == "a129ca6149be45e5\n"


def test_a_token_is_good_only_from_the_address_that_heard_it():
    with Receiver() as receiver, udp_socket() as owner, udp_socket() as other, Receiver() as second:
        token = open_transfer(owner, receiver.address)
        assert open_transfer(other, receiver.address) != token
        assert replies_to(other, [Header(DATA, LAST, 9, token).pack() + b"forged"]) == []
        assert receiver.report().state == State.WAITING
        assert open_transfer(owner, second.address) != token  # each receiver has its own key


@pytest.mark.root
@pytest.mark.parametrize("wildcard", ["0.0.0.0", "::"])
def test_a_wildcard_listener_answers_from_the_address_asked_and_never_for_a_group(wildcard):
    def in_own_namespace():
        assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        with Receiver(wildcard) as receiver, udp_socket() as sock:
            port = receiver.address[1]
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            sock.sendto(Header(OPEN, time=1).pack(), ("127.255.255.255", port))
            sock.sendto(Header(OPEN, time=2).pack(), ("127.0.0.2", port))
            reply, origin = sock.recvfrom(99)
            assert (udp_peer.header_of(reply).time, origin) == (2, ("127.0.0.2", port))
            send(("127.0.0.3", port), PAYLOAD)
            assert (receiver.data(), receiver.report().refused) == (PAYLOAD, 1)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(in_own_namespace).result()


def test_a_stranger_draws_no_more_than_it_sent_and_spoils_nothing(program, tmp_path):
    dice = random.Random(1)
    with (
        udp_socket() as sock,
        udp_socket() as stranger,
        udp_socket() as sender,
        (tmp_path / "out").open("wb") as output,
        running(program, "recv", sock, stdout=output) as end,
    ):
        stranger.connect(sock.getsockname())
        for _ in range(3000):
            datagram = junk(dice, number(dice, 32), types=range(0x0F, 0x19))
            is_open = datagram[:1] == bytes([OPEN]) and 24 <= len(datagram) <= 9216
            assert [len(reply) for reply in replies_to(stranger, [datagram])] == [24] * is_open
        udp_peer.send(sender, sock.getsockname(), PAYLOAD)
    assert (end.returncode, (tmp_path / "out").read_bytes()) == (State.DONE, PAYLOAD)


@pytest.mark.parametrize("size", [1, 700, 9192])
@pytest.mark.parametrize("role", ["recv", "many"])
def test_a_peer_with_a_token_cannot_hurt_the_receiver(program, role, size):
    dice = random.Random(size)
    with (
        udp_socket() as sock,
        udp_socket() as peer,
        running(program, role, sock, stdout=subprocess.DEVNULL) as end,
    ):
        token = open_transfer(peer, sock.getsockname())
        # The window's last segment comes first, so that no junk can end the transfer early.
        assert replies_to(
            peer, [Header(DATA, CHECKED, size, token, 0, 2**14 - 1).pack() + bytes(size)], token
        )
        acks = 0
        for _ in range(400):
            datagrams = [junk(dice, token, size=dice.choice([size, None])) for _ in range(4)]
            acks += sum(reply[0] == ACK for reply in replies_to(peer, datagrams, token))
        assert acks > 30
        peer.send(Header(CLOSE, token=token).pack())
        if role == "many":
            udp_peer.send(
                peer, sock.getsockname(), b"\xff" * 4, checked=False
            )  # a label that is out of range
            udp_peer.send(peer, sock.getsockname(), bytes(4), checked=False)
    assert end.returncode == (State.RUNNING if role == "many" else State.PEER_CLOSED)


@pytest.mark.parametrize("knows_token", [False, True])
def test_junk_replies_cannot_hurt_the_sender(program, tmp_path, knows_token):
    dice, token = random.Random(5), 0x1234
    (tmp_path / "in").write_bytes(PAYLOAD)

    def pester(datagram, _, peer):
        header = udp_peer.header_of(datagram)
        for _ in range(5 * (header.type == DATA)):
            used = token if knows_token else token + 1
            types = (ACCEPT, ACK, ACK, DATA, DIGEST, VERDICT) if knows_token else (ACK, CLOSE, ROOM)
            sock.sendto(junk(dice, used, types=types, size=20, time=header.time), peer)

    with udp_socket() as sock, udp_socket() as own, (tmp_path / "in").open("rb") as source:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        own.connect(sock.getsockname())
        with running(program, "send", own, stdin=source) as end:
            received = udp_peer.receive(sock, token, on_datagram=pester)
    assert end.returncode == State.DONE
    # A peer that lies about what has arrived gets what it asked for.
    assert received == (PAYLOAD[: len(received)] if knows_token else PAYLOAD)
