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


_clients: set[Client] = set()
_lock = threading.Lock()
_numbers = count(1)
_thread: threading.Thread | None = None


@contextmanager
def beating(client: Client) -> Iterator[None]:
    """In another thread, so that the beat goes on through a long write.

    Load the pipeline first: a read or a write that meets the first load crashes BMv2.
    """
    global _thread
    with _lock:
        _clients.add(client)
        if _thread is None:
            _thread = threading.Thread(target=_beat_for_all, name="heartbeat", daemon=True)
            _thread.start()
        _beat(client)
    try:
        yield
    finally:
        with _lock:
            _clients.remove(client)


def _beat(client: Client) -> None:
    # The driver finds a failure for itself. ValueError is gRPC's for a closed channel.
    with suppress(P4PriceError, ValueError):
        client.check_session()
        client.post_counter(HEARTBEAT, Count(next(_numbers), 0))


def _beat_for_all() -> None:
    """One thread does, since waking costs more than a beat. No beat waits for its switch."""
    global _thread
    while True:
        time.sleep(_BEAT_SECONDS)
        with _lock:
            if not _clients:
                _thread = None
                return
            for client in _clients:
                _beat(client)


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
