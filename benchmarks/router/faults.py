"""How soon h1 reaches h2 again after a change that nobody tells the routers of."""

import re
import signal
import subprocess
import time
from collections.abc import Iterator

from two_routers import Check, Routers, controlled, on, output, run, wait_for

_SERVERS = ("10.0.2.2", "2001:db8:2::2")
_CLIENTS = ("10.0.1.2", "2001:db8:1::2")
# RFC 4861, 10: at most 45 s of trust, 5 s before the first probe, and three probes.
_SILENT_SECONDS = 53
_SECONDS = 5


def checks(routers: Routers) -> Iterator[Check]:
    routers.start("s1", "s2")  # else an earlier controller's entries pass for this one being up
    with controlled():
        _await_answers("h1", _SERVERS)
        run("ip -n h2 link set eth0 address 02:00:00:00:02:0a")
        yield _recovery("h2 changes its MAC address, and sends", "h2", _CLIENTS)
        time.sleep(_SECONDS + 1)  # past the check that follows a new address, which would see it
        run("ip -n h2 link set eth0 address 02:00:00:00:02:0b")
        yield _recovery("h2 changes it, and stays silent", "h1", _SERVERS, _SILENT_SECONDS)
        routers.start("s2")
        yield _recovery("s2 is killed, and starts empty", "h1", _SERVERS)
        pinging = on("h1", "ping", "-q", "-i", "0.02", _SERVERS[0])
        ping = subprocess.Popen(pinging, stdout=subprocess.PIPE, text=True)
    time.sleep(_SECONDS)
    with controlled():
        run("ip -n h2 neighbour flush all")
        time.sleep(_SECONDS)
        ping.send_signal(signal.SIGINT)
    sent, answered = map(int, re.findall(r"(\d+) (?:packets|received)", ping.communicate()[0]))
    what = "The controller is killed, and started again"
    yield what, f"{answered} of {sent} pings answered", sent - answered <= 1  # the last, cut off


def _await_answers(host: str, addresses: tuple[str, ...]) -> None:
    def are_answered() -> bool:
        answers = [output(host, f"ping -c 1 -W 0.2 {address}") for address in addresses]
        return all("time=" in answer for answer in answers)

    wait_for(are_answered, f"an answer to {host}")


def _recovery(what: str, host: str, addresses: tuple[str, ...], most: int = _SECONDS) -> Check:
    began = time.monotonic()
    _await_answers(host, addresses)
    seconds = time.monotonic() - began
    return what, f"both versions pass after {seconds:.1f} s", seconds <= most
