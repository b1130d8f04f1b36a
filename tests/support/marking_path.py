"""Two network namespaces joined by a forwarder that delays, marks and drops, and keeps count.

It shares nothing with the product, and one loop drives it and the sockets at both ends.
"""

import ctypes
import fcntl
import heapq
import os
import random
import select
import socket
import struct
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

CLONE_NEWNET = 0x40000000
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001
ADDRESSES = {4: ("192.0.2.1", "192.0.2.2"), 6: ("2001:db8::1", "2001:db8::2")}
NOT_ECT, CE = 0, 3
SYN = 0x02
BLOCK = 20  # each run of this many packets has exactly its share of marks, in a random order


class Host:
    """A thread in a namespace of its own."""

    def __init__(self, stack, side, sysctls):
        self.thread = stack.enter_context(ThreadPoolExecutor(1))
        self.stack = stack
        self.new_socket = socket.socket  # called in the thread
        self.tun = self.thread.submit(self._set_up, side, sysctls).result()
        stack.callback(os.close, self.tun)

    def _set_up(self, side, sysctls):
        assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0
        tun = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", b"wire", TUN_WITHOUT_HEADER))
        commands = (
            "link set wire txqueuelen 10000 up\n"
            f"address add {ADDRESSES[4][side]}/24 dev wire\n"
            f"address add {ADDRESSES[6][side]}/64 dev wire nodad\n"
        )
        subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)
        for name, value in sysctls.items():
            Path("/proc/sys/net/ipv4", name).write_text(str(value))
        return tun

    def socket(self, ip):
        family = socket.AF_INET if ip == 4 else socket.AF_INET6
        sock = self.stack.enter_context(self.thread.submit(self.new_socket, family).result())
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        sock.setblocking(False)
        return sock


@dataclass
class Flow:
    """The counts are of data packets that the forwarder passed to the receiver."""

    sender: socket.socket
    listener: socket.socket
    p: float
    drop_every: int
    rtt: float
    receiver: socket.socket | None = None
    to_send: int = 1 << 60
    sent: int = 0
    received: int = 0
    packets: int = 0
    marks: int = 0
    ect: int = 0
    drops: int = 0
    handshake: list = field(default_factory=list)  # (ECN field, TCP options) of each SYN
    draws: list = field(default_factory=list)
    on_packet: Callable | None = None  # given each later Packet and whether it is outbound
    loses: Callable | None = None  # given the same for every Packet, it says whether to drop it


class Packet:
    """A TCP segment whose IP header can be read and changed in place."""

    def __init__(self, raw):
        self.raw, self.is_v4 = raw, raw[0] >> 4 == 4
        has_extension = not self.is_v4 and raw[6] == 0
        start = 20 if self.is_v4 else 40
        end = (raw[0] & 15) * 4 if self.is_v4 else 40 + has_extension * (raw[41] + 1) * 8
        self.protocol = raw[9 if self.is_v4 else 40 if has_extension else 6]
        self.ip_options = memoryview(raw)[start:end]
        self.tcp = raw[end:]

    @property
    def tos(self):
        return int.from_bytes(self.raw[:2], "big") >> (0 if self.is_v4 else 4) & 0xFF

    @tos.setter
    def tos(self, value):
        change = (value ^ self.tos) << (0 if self.is_v4 else 4)
        self.raw[:2] = (int.from_bytes(self.raw[:2], "big") ^ change).to_bytes(2, "big")

    @property
    def tcp_options(self):
        return bytes(self.tcp[20 : (self.tcp[12] >> 4) * 4])

    @property
    def has_data(self):
        return len(self.tcp) > (self.tcp[12] >> 4) * 4

    def store_tcp(self):
        """Puts a changed `tcp` back, with its checksum."""
        self.tcp[16:18] = bytes(2)
        struct.pack_into("!H", self.tcp, 16, -self.tcp_sum() % 0xFFFF)
        self.raw[-len(self.tcp) :] = self.tcp

    def tcp_sum(self):
        """With the pseudo-header. It is 0 if the checksum is right."""
        addresses = self.raw[12:20] if self.is_v4 else self.raw[8:40]
        data = bytes(addresses + self.tcp) + bytes(len(self.tcp) % 2)
        return (sum(struct.unpack(f"!{len(data) // 2}H", data)) + 6 + len(self.tcp)) % 0xFFFF

    def mend_checksum(self):
        if self.is_v4:
            words = struct.unpack_from(f"!5H2x{4 + len(self.ip_options) // 2}H", self.raw)
            struct.pack_into("!H", self.raw, 10, -sum(words) % 0xFFFF)


class MarkingPath(ExitStack):
    def __init__(self, rtt, sender_sysctls, receiver_sysctls=None):
        super().__init__()
        self.rtt, self.flows, self.line, self.random = rtt, {}, [], random.Random(1)
        self.near = Host(self, 0, sender_sysctls)
        self.far = Host(self, 1, receiver_sysctls or sender_sysctls)

    def connect(
        self, prepare_sender, prepare_listener, *, p=0.0, drop_every=0, ip=4, rtt=None, mapped=False
    ):
        """`mapped` reaches an IPv4 listener from an IPv6 socket."""
        sender = self.near.socket(6 if mapped else ip)
        flow = Flow(sender, self.far.socket(ip), p, drop_every, rtt or self.rtt)
        address = (ADDRESSES[ip][1], 5000 + len(self.flows))
        self.flows[address[1]] = flow
        for prepare, sock in ((prepare_sender, flow.sender), (prepare_listener, flow.listener)):
            if prepare:
                prepare(sock)
        flow.listener.bind(address)
        flow.listener.listen()
        flow.sender.connect_ex(("::ffff:" * mapped + address[0], address[1]))
        return flow

    def run(self, seconds):
        end = time.monotonic() + seconds
        self.run_until(lambda: time.monotonic() > end)

    def run_until(self, done):
        deadline, next_service = time.monotonic() + 60, 0
        while not done():
            now = time.monotonic()
            assert now < deadline, "the connections made no progress"
            while self.line and self.line[0][0] <= now:
                os.write(*heapq.heappop(self.line)[1:])
            if now > next_service:
                next_service = now + 0.005
                for flow in self.flows.values():
                    self._serve(flow)
            wait = min(self.line[0][0] if self.line else next_service, next_service) - now
            for tun in select.select([self.near.tun, self.far.tun], [], [], max(wait, 0))[0]:
                with suppress(BlockingIOError):
                    while True:
                        self._forward(bytearray(os.read(tun, 2000)), tun == self.near.tun)

    def _serve(self, flow):
        with suppress(BlockingIOError):
            flow.receiver = flow.receiver or self.enter_context(flow.listener.accept()[0])
            flow.received += len(flow.receiver.recv(1 << 20, socket.MSG_DONTWAIT))
        with suppress(BlockingIOError):
            if flow.receiver and flow.sent < flow.to_send:
                flow.sent += flow.sender.send(bytes(min(flow.to_send - flow.sent, 1 << 16)))

    def _forward(self, raw, outbound):
        packet = Packet(raw)
        if packet.protocol != socket.IPPROTO_TCP:
            return
        flow = self.flows[struct.unpack_from("!2H", packet.tcp)[outbound]]
        if flow.loses and flow.loses(packet, outbound):
            return
        ecn = packet.tos & 3
        if packet.tcp[13] & SYN:
            flow.handshake.append((ecn, packet.tcp_options))
        elif outbound and packet.has_data:
            if flow.drop_every and (flow.packets + flow.drops + 1) % flow.drop_every == 0:
                flow.drops += 1
                return
            flow.packets += 1
            flow.ect += ecn != NOT_ECT
            if ecn != NOT_ECT and self._draw(flow):
                flow.marks += 1
                packet.tos |= CE
        if flow.on_packet and not packet.tcp[13] & SYN:
            flow.on_packet(packet, outbound)
        packet.mend_checksum()
        sink = self.far if outbound else self.near
        heapq.heappush(self.line, (time.monotonic() + flow.rtt / 2, sink.tun, raw))

    def _draw(self, flow):
        if not flow.draws:
            flow.draws = [index < round(flow.p * BLOCK) for index in range(BLOCK)]
            self.random.shuffle(flow.draws)
        return flow.draws.pop()
