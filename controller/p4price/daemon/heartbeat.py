"""Lets a standby see that the primary has hung, or has lost its host or its network.

Such a primary leaves its stream open, so the election alone would keep it for hours.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from p4price.errors import P4PriceError
from p4price.switch import Count
from p4price.targets.p4runtime.client import Client
from p4price.telemetry import HEARTBEAT

_BEAT_SECONDS = 0.25
_SILENCE_SECONDS = 1.2
_SILENT_READINGS = 6  # or a stall of the switch, or of the standby itself, would pass for silence


@contextmanager
def beating(client: Client) -> Iterator[None]:
    """In a thread of its own, so that the beat goes on through a long write.

    Load the pipeline first: a read or a write that meets the first load crashes BMv2.
    """
    done = threading.Event()

    def beat() -> None:
        is_accepted = False  # until then it must not share, and so fail, a write of entries
        for number in count(1):
            # The driver finds a failure for itself. ValueError is gRPC's for a closed channel.
            with suppress(P4PriceError, ValueError):
                client.check_session()
                client.write_counter(HEARTBEAT, Count(number, 0), may_wait=is_accepted)
                is_accepted = True
            if done.wait(_BEAT_SECONDS):
                return

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


class Pulse:
    """Only a primary that is known to beat can be found dead: a shell, for one, never beats."""

    def __init__(self, client: Client, beating_id: int | None) -> None:
        self._client = client
        self._beating_id = beating_id
        self._last: tuple[int, Count] | None = None
        self._since = time.monotonic()
        self._readings = 0

    def has_stopped(self) -> bool:
        primary = self._client.bid.highest
        seen = None
        with suppress(P4PriceError):
            if self._last or self._client.has_pipeline():
                seen = primary, self._client.read_counters([HEARTBEAT])[0]
        if seen is None or seen != self._last:
            if seen and self._last and self._last[0] == primary:
                self._beating_id = primary
            self._last, self._since, self._readings = seen, time.monotonic(), 0
            return False
        self._readings += 1
        is_long = time.monotonic() - self._since > _SILENCE_SECONDS
        return primary == self._beating_id and is_long and self._readings >= _SILENT_READINGS
