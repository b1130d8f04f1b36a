"""`p4price admit` across the lab's network. This runs inside its sandbox."""

import socket
import subprocess
import sys
import threading
from contextlib import suppress

from support.lab import socket_on


def ask(options, congestion_control, network):
    """The exit status for each string of options, beside a TCP flow with that control, if any."""
    host = str(network.topology.address("receiver"))

    def admit(on, *words):
        python = [sys.executable, "-c", "from p4price.cli import main; main()"]
        return ["nsenter", "-n", "-t", str(network.pid(on)), *python, "admit", *words]

    if congestion_control:
        _fill(network, (host, 5001), congestion_control)
    with subprocess.Popen(admit("receiver", "--serve", host), stderr=subprocess.PIPE) as server:
        try:
            server.stderr.readline()
            return {
                each: subprocess.call(admit("sender1", host, *each.split())) for each in options
            }
        finally:
            server.terminate()


def _fill(network, address, congestion_control):
    listener, sender = (
        socket_on(network, on, socket.SOCK_STREAM) for on in ("receiver", "sender1")
    )
    listener.bind(address)
    listener.listen()
    sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, congestion_control)
    sender.connect(address)

    def repeat(move, what):
        with suppress(OSError):
            while move(what):
                pass

    for work in ((sender.send, bytes(1 << 16)), (listener.accept()[0].recv, 1 << 16)):
        threading.Thread(target=repeat, args=work, daemon=True).start()
