"""The sender laws, compiled and driven one acknowledgement at a time."""

import ctypes
import struct
import subprocess
from functools import partial

from p4price.base.buildcache import warning_flags
from p4price.base.resources import resource
from p4price_hosts import Sender
from p4price_hosts.view import RawView

COMPILE = ["clang", "-O1", *warning_flags(), "-I", resource("hosts/laws")]


class Law:
    def __init__(self, library, rtt, **settings):
        self.library, self.rtt, self.now = library, rtt, rtt
        self.state = ctypes.create_string_buffer(library.sender_size())
        params = Sender(**{"slow_start": False, **settings}).pack()
        library.init(self.state, params, ctypes.c_uint64(round(rtt * 1e9)))

    def ack(
        self, acked=1, marked=0, in_flight=0, hold=False, at=None, rtt=None, price=None, bits=None
    ):
        """Unless told the time, ACKs come as they would to an ideal sender."""
        self.now = self.now + acked * self.rtt / self.window if at is None else at
        times = round(self.now * 1e9), round((rtt or self.rtt) * 1e9)
        echo = round((price or 0) * 2**16), price is not None, bits is not None, bits or 0
        counts = acked, marked, in_flight, hold
        self.library.on_ack(self.state, struct.pack("=2Q5I3Bx", *times, *counts, *echo))

    def lose(self):
        self.library.on_loss(self.state)

    def time_out(self):
        self.library.on_timeout(self.state)

    @property
    def window(self):
        return self.library.window(self.state) / 2**32

    @property
    def flight_limit(self):
        return self.library.flight_limit(self.state)

    @property
    def view(self):
        raw = RawView()
        self.library.describe(self.state, ctypes.byref(raw))
        return raw.read()

    @property
    def bits_to_send(self):
        return self.library.bits_to_send(self.state)

    @property
    def packet_rate(self):
        return self.library.pacing_rate(self.state, 9000) / 9000


def build_laws(shim, directory):
    """Gives a function from a round trip and a Sender's settings to a Law."""
    path = directory / "laws.so"
    subprocess.run([*COMPILE, "-shared", "-fPIC", shim, "-o", path], check=True)
    library = ctypes.CDLL(str(path))
    for name in ("window", "flight_limit", "pacing_rate"):
        getattr(library, name).restype = ctypes.c_uint64
    return partial(Law, library)
