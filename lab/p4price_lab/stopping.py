"""Ends a run early, with its results so far."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

__all__ = ["Stop"]


class Stop:
    """Give one to `run_scenario`. Any thread or signal handler may `request` it."""

    def __init__(self) -> None:
        self.is_requested = False
        self._tell_runner: Callable[[], None] | None = None

    def request(self) -> None:
        self.is_requested = True
        self.remind()

    def remind(self) -> None:
        """A runner that is still starting misses a request, so each progress report repeats it."""
        if self.is_requested and (tell_runner := self._tell_runner):
            tell_runner()

    @contextmanager
    def heeded(self, tell_runner: Callable[[], None]) -> Iterator[None]:
        self._tell_runner = tell_runner
        try:
            yield
        finally:
            self._tell_runner = None
