"""A program under `p4price exec` that makes sockets for a test. They stay in its cgroup."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

P4PRICE = str(Path(sys.executable).with_name("p4price"))

_PROGRAM = """
import ctypes, socket
asker = socket.socket(fileno=0)
while (asked := socket.recv_fds(asker, 1, 1))[0]:
    assert ctypes.CDLL(None).setns(asked[1][0], 0) == 0
    with socket.socket(asked[0][0]) as made:
        socket.send_fds(asker, [b"."], [made.fileno()])
"""


class PricedCommand(ExitStack):
    """`new_socket` serves as a MarkingPath host's. `warnings` is set once the command has ended."""

    def __init__(self, *options):
        super().__init__()
        self.line, theirs = socket.socketpair()
        command = [P4PRICE, "exec", *options, "--", sys.executable, "-I", "-S", "-c", _PROGRAM]
        # Under sudo it would run as the user, who may not enter the path's namespaces.
        as_root = {key: value for key, value in os.environ.items() if not key.startswith("SUDO_")}
        with theirs:
            self.process = subprocess.Popen(
                command, stdin=theirs, stderr=subprocess.PIPE, text=True, env=as_root
            )
        self.callback(self._end)

    def _end(self):
        self.line.close()
        self.warnings = self.process.communicate()[1].splitlines()

    def new_socket(self, family):
        with open("/proc/thread-self/ns/net") as namespace:
            socket.send_fds(self.line, [bytes([family])], [namespace.fileno()])
        return socket.socket(fileno=socket.recv_fds(self.line, 1, 1)[1][0])

    def connections(self):
        """What `p4price host status` says of them."""
        shown = subprocess.run([P4PRICE, "host", "status"], capture_output=True, text=True).stdout
        (line,) = (line for line in shown.splitlines() if f"(pid {self.process.pid})" in line)
        return line.partition("connections: ")[2]
