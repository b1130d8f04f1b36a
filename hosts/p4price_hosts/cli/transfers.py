"""What `p4price send` and `p4price recv` share."""

import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from p4price.base.units import format_time, parse_time
from p4price.errors import InputError
from p4price_hosts.udp.native import Report

Timeout = Annotated[
    str, typer.Option(metavar="TIME", help="Give up after the peer has been silent this long.")
]

_LONGEST = 365 * 86400.0
_SHORTEST_TIMEOUT = 1.0  # a few keep-alives


def parse_period(option: str, text: str, shortest: float = _SHORTEST_TIMEOUT) -> float:
    try:
        seconds = parse_time(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None
    if not shortest <= seconds <= _LONGEST:
        raise InputError(f"{option}: {text} must be from {format_time(shortest)} to a year")
    return seconds


@contextmanager
def byte_counter() -> Iterator[Callable[[Report], None]]:
    """Keeps a line of progress on a terminal, and wipes it afterwards."""
    is_shown = sys.stderr.isatty()

    def show(report: Report) -> None:
        # A terminal that is held by Ctrl-S must not hold the transfer.
        if is_shown and report.started_ns and select.select([], [sys.stderr], [], 0)[1]:
            print(f"\r{report.bytes:,} bytes", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def summary(verb: str, report: Report) -> str:
    seconds = (report.ended_ns - report.started_ns) / 1e9
    line = f"{verb} {report.bytes:,} bytes in {seconds:.2f} s"
    if seconds:
        line += f" ({8 * report.bytes / seconds / 1e6:,.2f} Mb/s)"
    line += (
        f"; datagrams {report.datagrams:,}, repeated {report.repeats:,}, marked {report.marked:,}"
    )
    if report.refused:
        line += f", ignored {report.refused:,}"
    if report.is_checked:
        line += f"; SHA-256 {report.peer_digest.hex()}"
    if report.rtt_ns:
        line += f"; round trip {report.rtt_ns / 1e6:.2f} ms"
    return line
