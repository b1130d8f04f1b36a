"""The built-in switch without sockets or a clock."""

import subprocess
from pathlib import Path

from p4price.base.native import bindings
from p4price.base.resources import resource
from p4price_switch.limits import checked_shares
from support.softswitch import wired_relay

FOREVER = 2**63
FFI = bindings(resource("softswitch/runtime/share.h"), Path(__file__).with_suffix(".h"))


class Rig:
    """A program, by default relay.p4, between ports 1 and 2, in virtual nanoseconds."""

    def __init__(
        self, library, *, rate=0, in_rate=0, buffer=10**9, delays=(0, 0), queues=1, core=None
    ):
        self.library, self.core = library, core or wired_relay()
        self.handle = library.rig_new(FFI.cast("void *", self.core.handle), queues)
        library.rig_add(self.handle, 1, delays[0], in_rate, 0, buffer)
        library.rig_add(self.handle, 2, delays[1], 0, rate, buffer)

    def put(self, time, frame, port=1, offloads=bytes(10), vlan_tag=0):
        return self.library.rig_put(self.handle, port, time, frame, len(frame), offloads, vlan_tag)

    def share(self, *shares, port=2):
        self.library.rig_share(self.handle, port, checked_shares(shares), len(shares))

    def charge(self, overhead, port=2):
        self.library.rig_charge(self.handle, port, *overhead)

    def advance(self, until):
        self.library.fabric_advance(self.handle, until)

    def finish(self, port=2):
        """Each frame that left, with the time at which it reached the far end."""
        self.advance(FOREVER)
        time, data, frames = FFI.new("uint64_t *"), FFI.new("uint8_t[70000]"), []
        while length := self.library.rig_take(self.handle, port, time, data):
            frames.append((time[0], FFI.buffer(data, length)[:]))
        return frames

    def drops(self, port):
        return self.library.rig_drops(self.handle, port)


def build_rig(folder, flags=()):
    runtime, output = resource("softswitch/runtime"), folder / "rig.so"
    sources = [runtime / name for name in ("fabric.c", "line.c", "offload.c")]
    sources.append(Path(__file__).with_suffix(".c"))
    subprocess.run(
        ["cc", "-shared", "-fPIC", *flags, "-I", runtime, *sources, "-o", output], check=True
    )
    return FFI.dlopen(str(output))
