"""One long call in a child process. It sends the seconds done, many times, and then its outcome."""

from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from p4price.errors import P4PriceError
from p4price_lab.stopping import Stop

Progress = Callable[[float], None]


def follow(
    channel: Connection, progress: Progress, stop: Stop | None, tell_child: Callable[[], None]
) -> Any:
    """Returns the child's result, or raises its error. EOFError or ConnectionError: it died."""
    stop = stop or Stop()
    with stop.heeded(tell_child):
        while (message := channel.recv())[0] == "progress":
            progress(message[1])
            stop.remind()
    if message[0] == "error":
        raise message[1]
    return message[1]


def answer(channel: Connection, function: Callable[[Progress], object]) -> None:
    """A report fails, and so ends the call, once the parent has gone."""
    try:
        channel.send(("result", function(lambda seconds: channel.send(("progress", seconds)))))
    except (P4PriceError, SystemExit) as error:
        channel.send(("error", error))
