"""Notices that a file has been saved, however the editor goes about it."""

import os
import time

from p4price.daemon.inotify import Event, Events
from p4price.daemon.store import FilePath
from p4price.settings.writers import has_writer

POLL_SECONDS = 0.1
# An editor may move the file away and then put a new one there, and a script may open it twice.
_SETTLING_SECONDS = 0.4


class FileWatch:
    """It polls by name, so it follows renames and symbolic links, and works on NFS."""

    def __init__(self, path: FilePath) -> None:
        self.is_unfinished = False  # whether a change waits for its writer
        self._path = path
        self._events = Events(path)
        self._taken = self._seen = signature(path)
        self._seen_at = time.monotonic()

    def has_changed(self) -> bool:
        """True once for each save, when its writer has closed or renamed the file."""
        event, found, now = self._events.last(), signature(self._path), time.monotonic()
        if found != self._seen:
            self._seen, self._seen_at = found, now
        if found == self._taken or now - self._seen_at < _SETTLING_SECONDS:
            return False
        is_open = event is not Event.RENAMED and has_writer(self._path)
        self.is_unfinished = bool(found) and (
            event is Event.WRITTEN if is_open is None else is_open
        )
        if not self.is_unfinished:
            self._taken = found
        return not self.is_unfinished

    def is_still(self) -> bool:
        """Whether the file is as `has_changed` last found it. If not, what was read may be torn."""
        return signature(self._path) == self._taken


def signature(path: FilePath) -> tuple[int, ...]:
    try:
        found = os.stat(path)
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
