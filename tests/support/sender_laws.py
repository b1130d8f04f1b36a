"""The sender laws, compiled and driven one acknowledgement at a time."""

import subprocess
from functools import partial

from cffi import FFI

from p4price.base.buildcache import warning_flags
from p4price_hosts import Sender
from p4price_hosts.dispatch import law_includes
from p4price_hosts.native import ffi
from p4price_hosts.view import read_view

# Gives the inline functions names that Python can call.
SHIM = {
    "uint64_t sender_size(void)": "return sizeof(struct p4p_sender)",
    "void init(void *s, void *params, uint64_t rtt_ns)": "p4p_init(s, params, 0, rtt_ns)",
    "void on_ack(void *s, void *feedback)": "p4p_on_ack(s, feedback)",
    "void on_loss(void *s)": "p4p_on_loss(s)",
    "void on_timeout(void *s)": "p4p_on_timeout(s)",
    "void undo(void *s)": "p4p_undo(s)",
    "void on_idle(void *s, uint64_t ns, uint64_t timeout_ns)": "p4p_on_idle(s, ns, timeout_ns)",
    "void set_frame(void *s, uint32_t bytes)": "p4p_set_frame(s, bytes)",
    "void describe(void *s, void *view)": "p4p_describe(s, view)",
    "uint32_t bits_to_send(void *s)": "return p4p_bits_to_send(s)",
    "int is_classic(void *s)": "return p4p_codepoint(s) == P4P_AS_CLASSIC",
    "uint64_t window(void *s)": "return ((struct p4p_sender *)s)->window",
    "uint64_t flight_limit(void *s)": "return p4p_flight_limit(s)",
    "uint64_t pacing_rate(void *s, uint32_t bytes)": "return p4p_pacing_rate(s, bytes)",
}


def compiler():
    return ["clang", "-O1", *warning_flags(), *law_includes()]


class Law:
    def __init__(self, library, rtt, **settings):
        self.library, self.rtt, self.now = library, rtt, rtt
        self.state = ffi().new("char[]", library.sender_size())
        params = Sender(**{"slow_start": False, **settings}).params()
        library.init(self.state, params, round(rtt * 1e9))

    def ack(
        self, acked=1, marked=0, in_flight=0, hold=False, at=None, rtt=None, price=None, bits=None
    ):
        """Unless told the time, ACKs come as they would to an ideal sender."""
        self.now = self.now + acked * self.rtt / self.window if at is None else at
        times = round(self.now * 1e9), round((rtt or self.rtt) * 1e9)
        echo = round((price or 0) * 2**16), price is not None, bits is not None, bits or 0
        fields = *times, acked, marked, in_flight, hold, *echo
        self.library.on_ack(self.state, ffi().new("struct p4p_feedback *", fields))

    def lose(self):
        self.library.on_loss(self.state)

    def time_out(self):
        self.library.on_timeout(self.state)

    def undo(self):
        self.library.undo(self.state)

    def pause(self, seconds, timeout):
        self.now += seconds
        self.library.on_idle(self.state, round(seconds * 1e9), round(timeout * 1e9))

    def use_frames_of(self, size):
        self.library.set_frame(self.state, size)

    @property
    def window(self):
        return self.library.window(self.state) / 2**32

    @property
    def flight_limit(self):
        return self.library.flight_limit(self.state)

    @property
    def view(self):
        raw = ffi().new("struct p4p_view *")
        self.library.describe(self.state, raw)
        return read_view(raw)

    @property
    def bits_to_send(self):
        return self.library.bits_to_send(self.state)

    @property
    def sends_ect0(self):
        return bool(self.library.is_classic(self.state))

    @property
    def packet_rate(self):
        return self.library.pacing_rate(self.state, 9000) / 9000


def build_laws(directory):
    """Gives a function from a round trip and a Sender's settings to a Law."""
    source, path = directory / "shim.c", directory / "laws.so"
    functions = (f"{head} {{ {body}; }}\n" for head, body in SHIM.items())
    source.write_text('#include "core/sender.h"\n' + "".join(functions))
    subprocess.run([*compiler(), "-shared", "-fPIC", source, "-o", path], check=True)
    shim = FFI()
    shim.cdef("".join(f"{head};" for head in SHIM))
    return partial(Law, shim.dlopen(str(path)))
