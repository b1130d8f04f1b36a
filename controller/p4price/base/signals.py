"""Makes Ctrl-C, SIGTERM and a closed terminal end a command through each `finally`."""

import signal
import sys
from collections.abc import Callable


class StopSignals:
    """Installs the handlers. The exit status is 128 plus the signal's number, as in a shell."""

    def __init__(self) -> None:
        self._received: int | None = None
        self._instead: Callable[[], None] | None = None
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._handle)

    def check(self) -> None:
        """Call this now and then: some imports swallow any exception raised in them."""
        if self._received:
            sys.exit(128 + self._received)

    def defer(self, instead: Callable[[], None]) -> None:
        """From now on there is work to save: a signal calls `instead`, and only `check` exits."""
        self._instead = instead

    def _handle(self, number: int, _frame: object) -> None:
        self._received = self._received or number
        (self._instead or self.check)()
