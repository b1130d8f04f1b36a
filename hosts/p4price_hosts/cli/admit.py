"""`p4price admit`: says by its exit status whether a path has room for a call."""

import os
from contextlib import closing
from typing import Annotated

import typer

from p4price.base.signals import StopSignals
from p4price.base.units import parse_rate, rough_percent
from p4price.errors import InputError, P4PriceError
from p4price_hosts import admission
from p4price_hosts.admission import Decision
from p4price_hosts.cli.sender_options import Weight
from p4price_hosts.cli.transfers import parse_period
from p4price_hosts.tcp.installation import check_weight
from p4price_hosts.tcp.marks import watch_tcp
from p4price_hosts.udp.addresses import Address, resolve
from p4price_hosts.udp.native import Loop, State
from p4price_hosts.udp.receiving import bound_socket

REFUSED = 3
_MODES = ("probing", "passive", "combined")
_SHORTEST = 0.001
_NO_ROOM = {
    "price": "the call's own load raised the price too far",
    "overflow": "packets were lost at the call's rate",
    "queue": "the path's queue did not hold steady at the call's rate",
    "unpriced": "the path is full, and sets no price",
}


def admit(
    address: Annotated[
        str | None,
        typer.Argument(
            metavar="HOST[:PORT]", help="Where the call would go or, with --serve, where to listen."
        ),
    ] = None,
    rate: Annotated[
        str | None, typer.Option("--rate", metavar="RATE", help="The call's rate, such as 2Mbit.")
    ] = None,
    weight: Weight = 1.0,
    size: Annotated[
        int, typer.Option(metavar="BYTES", min=28, max=9216, help="Of the call's IP packets.")
    ] = 1500,
    mode: Annotated[
        str,
        typer.Option(
            metavar="|".join(_MODES),
            help="passive reads the marks on this machine's TCP to the host, and sends nothing. "
            "combined probes only if that is too little.",
        ),
    ] = "probing",
    watch: Annotated[str, typer.Option(metavar="TIME", help="How long to read marks.")] = "500ms",
    timeout: Annotated[str, typer.Option(metavar="TIME", help="A later echo is lost.")] = "1s",
    serve: Annotated[
        bool, typer.Option("--serve", help="Be the far end: echo probes until stopped.")
    ] = False,
) -> None:
    """Decide whether a call may start. Exits with 0 if so, 3 if not, and 1 if it cannot tell."""
    signals = StopSignals()

    if serve:
        if rate is not None:
            raise InputError("--serve only echoes probes, and takes no --rate")
        _serve(address or "127.0.0.1", signals)
    if not address or rate is None:  # an unset shell variable must not pass for this machine
        raise InputError("give a host and the call's rate: p4price admit HOST --rate 2Mbit")
    if (mode := mode.lower()) not in _MODES:
        raise InputError(f"--mode: {mode!r} is none of {', '.join(_MODES)}")
    try:
        threshold = admission.threshold_of(parse_rate(rate), weight, size)
    except ValueError as error:
        raise InputError(f"--rate: {error}") from None
    check_weight(weight)
    patience = parse_period("--timeout", timeout, _SHORTEST)
    seconds = parse_period("--watch", watch, _SHORTEST)
    packets, decision = 0, None
    if mode != "probing":
        watched = watch_tcp(address, seconds)
        packets = watched.packets
        gateway = admission.Gateway(memory=seconds)
        gateway.observe(address, packets, watched.marked + watched.lost, now=0)
        decision = gateway.admit(address, threshold, now=0)
        if decision and watched.is_full_without_price:
            decision = Decision(False, threshold, cause="unpriced")
    if mode == "passive" and decision is not None and decision.cause == "unknown":
        raise P4PriceError(
            f"{'too little' if packets else 'no'} TCP with ECN went to {address} in {watch}, so "
            "it is unknown whether the call fits. With --mode combined, such a path is probed."
        )
    if decision is None or decision.cause == "unknown":
        decision = admission.probe(address, threshold, patience)
    typer.echo(_words(decision, packets))
    raise typer.Exit(0 if decision else REFUSED)


def _words(decision: Decision, packets: int) -> str:
    if decision.price is not None:
        evidence = (
            f"the price was {rough_percent(decision.price)} over {_counted(packets, 'packet')}"
        )
    elif decision:
        evidence = f"{_counted(decision.probes, 'probe')} came back unmarked, and the rate fitted"
    elif decision.cause in _NO_ROOM:
        evidence = _NO_ROOM[decision.cause]
    else:
        evidence = f"a probe was {decision.cause}, of {decision.probes:,} sent"
    limit = rough_percent(min(decision.threshold, 1))
    return f"{'admitted' if decision else 'refused'}: {evidence}; the call pays up to {limit}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _serve(text: str, signals: StopSignals) -> None:
    address = resolve(text, lowest_port=0)[0]
    with (
        bound_socket(address) as sock,
        closing(Loop()) as loop,
        closing(loop.add_listener(sock)) as listener,
    ):
        typer.echo(f"listening on {Address(address.family, sock.getsockname())}", err=True)
        report = loop.follow(listener, State.DONE, lambda _: signals.check())
    raise P4PriceError(f"cannot receive: {os.strerror(report.error)}")
