"""Receives one transfer."""

import errno
import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager

from p4price.errors import P4PriceError
from p4price_hosts.udp.addresses import Address
from p4price_hosts.udp.native import End, Loop, Report, State, new_key, open_socket
from p4price_hosts.udp.pumps import answer_until_done, in_background, open_pipe, pump_output


@contextmanager
def bound_socket(address: Address) -> Iterator[socket.socket]:
    with ExitStack() as stack:
        try:
            sock = stack.enter_context(open_socket(address.family))
            if address.family == socket.AF_INET6:  # so that :: is every address on any machine
                sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            sock.bind(address.sockaddr)
        except OSError as error:
            raise P4PriceError(f"cannot listen on {address}: {error.strerror}") from None
        yield sock


def receive(
    sock: socket.socket,
    *,
    file: int | None,
    timeout: float,
    publish: Callable[[bytes], None],
    welcomes: Callable[[str, int], bool],
    on_ready: Callable[[], None],
    progress: Callable[[Report], None],
) -> Report:
    """Waits for ever for a sender whose host and port it `welcomes`.

    `publish` gets the digest once the two ends agree on it. The sender is told how that went.
    """
    key = new_key()  # kept, so that a stranger cannot void the token of a sender who is opening
    is_ready = False
    with closing(Loop()) as loop:
        while True:
            with ExitStack() as stack:
                outlet, inlet = (stack.enter_context(end) for end in open_pipe())
                os.set_blocking(inlet.fileno(), False)
                output = None if file is None else inlet.fileno()
                sink = loop.add_sink(sock, file=output, timeout=timeout, key=key)
                stack.callback(sink.close)
                if not is_ready:
                    on_ready()
                    is_ready = True
                report = loop.follow(sink, State.RUNNING, progress)
                if report.started_ns and not welcomes(*report.peer):
                    continue
                pump = None if file is None else pump_output(outlet.fileno(), file)
                outlet.close()
                report = loop.follow(sink, State.CHECKING, progress)
                if report.state > State.DONE:
                    raise P4PriceError(_explain(report, timeout, pump))
                if pump:
                    inlet.close()
                    _settle(loop, sink, pump, publish)
                return loop.follow(sink, State.DONE, progress)


def _settle(loop: Loop, sink: End, pump: Future[bytes], publish: Callable[[bytes], None]) -> None:
    digest = answer_until_done(loop, pump)
    try:
        if digest != sink.report().peer_digest:
            raise P4PriceError("the bytes were damaged on the way: the two ends' digests differ")
        answer_until_done(loop, in_background(lambda: publish(digest)))
    except P4PriceError:
        sink.give_digest(digest)
        loop.follow(sink, State.DONE)
        raise
    sink.give_digest(digest, is_published=True)


def _explain(report: Report, timeout: float, pump: Future[bytes] | None) -> str:
    if report.state == State.PEER_UNCHECKED:
        return "the sender gives no digest, so no copy could be checked. Upgrade p4price there."
    cause = {
        State.SILENCE: f"the sender was silent for {timeout:g} s",
        State.PEER_CLOSED: "the sender stopped",
        State.BYTES_MISSING: "an acknowledgement was damaged on the way",
        State.SOCKET_FAILED: f"cannot receive ({os.strerror(report.error)})",
        State.FILE_FAILED: f"cannot write the output ({os.strerror(report.error)})",
        State.NO_MEMORY: "out of memory",
    }[report.state]
    if pump and report.error == errno.EPIPE:  # the pump has given up
        cause = str(pump.exception())
    return f"{cause}. The transfer is incomplete: {report.bytes:,} bytes had arrived."
