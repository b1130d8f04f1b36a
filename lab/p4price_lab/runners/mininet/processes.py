"""The programs that the lab starts, and what to tell the user when one of them dies."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Pipe
from typing import Any

from p4price.errors import P4PriceError

START_TIMEOUT = 60.0
_EXIT_TIMEOUT = 5.0
_TAIL_BYTES = 4000


class Process:
    """A running program, with its output kept in a file that has no name."""

    def __init__(
        self,
        description: str,
        command: Sequence[str],
        *,
        stdin: int = subprocess.DEVNULL,
        env: Mapping[str, str] | None = None,
        new_session: bool = False,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.description = description
        with tempfile.TemporaryFile() as log:  # conda's and uv's Pythons have no memfd_create
            self._log = os.dup(log.fileno())
        self._popen = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=self._log,
            stderr=self._log,
            env=env,
            cwd="/",  # `python -m` must not import from the user's folder
            start_new_session=new_session,
            pass_fds=pass_fds,
        )
        self.pid = self._popen.pid

    def output(self, last_bytes: int | None = None) -> str:
        size = os.fstat(self._log).st_size
        start = 0 if last_bytes is None else max(0, size - last_bytes)
        return os.pread(self._log, size - start, start).decode(errors="replace")

    def check(self) -> None:
        if self._popen.poll() is not None:
            raise self.failure()

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_TIMEOUT
        while not is_ready():
            self.check()
            if time.monotonic() > deadline:
                raise self._error(f"did not answer in {START_TIMEOUT:.0f} s")
            time.sleep(0.01)

    def failure(self) -> P4PriceError:
        """The error for a process that has died, or is about to."""
        status = self._wait()
        if status < 0:
            return self._error(f"died ({signal.strsignal(-status)})")
        return self._error(f"stopped with status {status}")

    def stop(self) -> None:
        self._popen.terminate()
        self._wait()

    def kill(self) -> None:
        self._popen.kill()

    def reap(self) -> None:
        """Waits for a process that has been told to end, and frees its log."""
        self._wait()
        os.close(self._log)

    def _wait(self) -> int:
        try:
            return self._popen.wait(_EXIT_TIMEOUT)
        except subprocess.TimeoutExpired:
            self._popen.kill()
            return self._popen.wait()

    def _error(self, event: str) -> P4PriceError:
        said = self.output(_TAIL_BYTES).strip()
        return P4PriceError(f"{self.description} {event}" + (f":\n{said}" if said else ""))


class Peer:
    """A Python program that exchanges objects with us over its standard input."""

    def __init__(self, description: str, command: Sequence[str], **options: Any) -> None:
        self.channel, its_end = Pipe()
        with its_end:
            self.process = Process(description, command, stdin=its_end.fileno(), **options)

    def send(self, message: object) -> None:
        try:
            self.channel.send(message)
        except ConnectionError:
            raise self.process.failure() from None

    def receive(self) -> Any:
        self.process.wait_until(self.channel.poll)
        try:
            return self.channel.recv()
        except (EOFError, ConnectionError):
            raise self.process.failure() from None
