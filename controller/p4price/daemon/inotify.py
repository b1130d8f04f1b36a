"""The last thing that happened to a file's name, from inotify(7)."""

import ctypes
import os
import struct
import weakref
from contextlib import suppress
from enum import IntEnum

_libc = ctypes.CDLL(None)
_HEADER = struct.Struct("iIII")  # watch, mask, cookie, and the length of the name


class Event(IntEnum):
    WRITTEN = 0x2
    CLOSED = 0x8  # after it was open for writing
    RENAMED = 0x80  # another file got the name
    CREATED = 0x100


class Events:
    """It sees nothing if the user has no inotify instance left, or may not list the folder."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = path
        self._place: tuple[int, bytes] | None = None
        self._last: Event | None = None
        self._descriptor: int = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor >= 0:
            weakref.finalize(self, os.close, self._descriptor)
        self.last()

    def last(self) -> Event | None:
        # Each time, since a link may lead elsewhere by now. A folder keeps its watch's number.
        folder, name = os.path.split(os.fsencode(os.path.realpath(self._path)))
        place = _libc.inotify_add_watch(self._descriptor, folder, sum(Event)), name
        if place != self._place:
            self._place, self._last = place, None
        with suppress(OSError):  # there are no more
            while True:
                self._take(os.read(self._descriptor, 1 << 16))
        return self._last

    def _take(self, events: bytes) -> None:
        at = 0
        while at < len(events):
            watch, mask, _, length = _HEADER.unpack_from(events, at)
            at += _HEADER.size + length
            if watch < 0:  # the kernel's queue overflowed
                self._last = None
            elif (watch, events[at - length : at].rstrip(b"\0")) == self._place:
                self._last = Event(mask & sum(Event))
