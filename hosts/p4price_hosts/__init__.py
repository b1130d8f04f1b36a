"""Priced senders for the kernel's TCP: loads the eBPF, and prepares sockets to use it."""

from p4price_hosts.sender import LAWS, Sender
from p4price_hosts.tcp.loader import load_priced_tcp
from p4price_hosts.tcp.requirements import has_accurate_ecn, unavailable
from p4price_hosts.tcp.slow_start import mark_slow_start
from p4price_hosts.tcp.sockets import Feedback, PricedTcp, Status

__all__ = [
    "LAWS",
    "Feedback",
    "PricedTcp",
    "Sender",
    "Status",
    "has_accurate_ecn",
    "load_priced_tcp",
    "mark_slow_start",
    "unavailable",
]
