"""Moves bytes between a user's file and the loop's pipe, and takes their digest on the way.

Each pump has a thread, so the loop answers its peer however long a read or a write takes. It works
on copies of the descriptors, and closes those when it ends.
"""

import hashlib
import os
import select
import stat
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import BinaryIO, TypeVar

from p4price.errors import P4PriceError
from p4price_hosts.udp.native import Loop

_T = TypeVar("_T")
_BLOCK_BYTES = 1 << 16
_ANSWER_INTERVAL = 0.02


def open_pipe() -> tuple[BinaryIO, BinaryIO]:
    """The end to read, and the end to write."""
    outlet, inlet = os.pipe()
    return open(outlet, "rb", buffering=0), open(inlet, "wb", buffering=0)


def in_background(work: Callable[[], _T]) -> Future[_T]:
    """In a daemon thread: a pool's would hold up the exit for as long as its file blocks."""
    future: Future[_T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def answer_until_done(loop: Loop, future: Future[_T]) -> _T:
    while wait([future], _ANSWER_INTERVAL).not_done:
        loop.run(0.001)
    return future.result()


def digest_of(file: int, start: int = 0) -> bytes:
    """Of what a plain file holds now."""
    digest = hashlib.sha256()
    while block := os.pread(file, _BLOCK_BYTES, start):
        digest.update(block)
        start += len(block)
    return digest.digest()


def pump_input(file: int, pipe: int) -> Future[bytes]:
    """Gives the digest at the file's end, unless the file has changed meanwhile."""
    file, pipe = os.dup(file), os.dup(pipe)

    def pump() -> bytes:
        with _owning(file, pipe, failure="cannot read the input"):
            before = os.fstat(file)
            is_plain = stat.S_ISREG(before.st_mode)
            start = os.lseek(file, 0, os.SEEK_CUR) if is_plain else 0
            digest = _copy(file, pipe, lambda: _check_unchanged(file, before))
            # The times miss a write through a mapping. The sizes in /proc and /sys mean nothing.
            is_stored = is_plain and os.lseek(file, 0, os.SEEK_CUR) == before.st_size
            if is_stored and digest_of(file, start) != digest:
                raise _changed()
            _check_unchanged(file, before)
            return digest

    return in_background(pump)


def pump_output(pipe: int, file: int) -> Future[bytes]:
    """Gives the digest once the other end of `pipe` is closed, and all is written."""
    file, pipe = os.dup(file), os.dup(pipe)

    def pump() -> bytes:
        with _owning(file, pipe, failure="cannot write the output"):
            digest = _copy(pipe, file, lambda: None)
            if stat.S_ISREG(os.fstat(file).st_mode):
                os.fsync(file)
            return digest

    return in_background(pump)


@contextmanager
def _owning(*files: int, failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise P4PriceError(f"{failure} ({error.strerror})") from None
    finally:
        for file in files:
            os.close(file)


def _copy(source: int, target: int, check: Callable[[], None]) -> bytes:
    digest = hashlib.sha256()
    while block := _waiting(source, select.POLLIN, os.read, _BLOCK_BYTES):
        check()
        digest.update(block)
        while block:
            block = block[_waiting(target, select.POLLOUT, os.write, block) :]
    return digest.digest()


def _waiting(file: int, event: int, move: Callable[..., _T], what: int | bytes) -> _T:
    """Whoever shares standard input or output with us may have made it non-blocking."""
    while True:
        try:
            return move(file, what)
        except BlockingIOError:
            poll = select.poll()
            poll.register(file, event)
            poll.poll()


def _check_unchanged(file: int, before: os.stat_result) -> None:
    now = os.fstat(file)
    is_same = (now.st_size, now.st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    if stat.S_ISREG(now.st_mode) and not is_same:
        raise _changed()


def _changed() -> P4PriceError:
    return P4PriceError("the file changed while it was being sent")
