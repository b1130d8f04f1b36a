"""Whether a program is still writing a file, as the kernel knows it."""

import errno
import fcntl
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from p4price.errors import InputError

_PATIENCE = 10.0  # seconds
_POLL = 0.05
_REMOTE = ("nfs", "cifs", "smb")  # these refuse any lease that their server has not granted


def has_writer(path: str | os.PathLike[str]) -> bool | None:
    """The kernel refuses a read lease on a file that is open for writing (see fcntl(2)).

    None where it does not say: of another user's file, or on a network file system.
    """
    if not os.path.isfile(path):  # opening a pipe would disturb its writer
        return None
    try:
        with open(path, "rb") as file:  # closing it ends the lease
            # A writer that comes meanwhile signals us. SIGIO would be fatal, and this is ignored.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)  # a forked child may share the file
    except OSError as error:
        return True if error.errno == errno.EAGAIN and not _is_remote(path) else None
    return False


def await_writer(path: str | os.PathLike[str]) -> None:
    """Raises InputError if another process keeps the file open for writing."""
    deadline = time.monotonic() + _PATIENCE
    while has_writer(path):
        if time.monotonic() > deadline:
            if _is_open_here(path):  # such as a temporary file, which closing would delete
                return
            raise InputError(
                f"{os.fspath(path)}: a program has had it open for writing for {_PATIENCE:g} s, "
                "so it may not be whole. Let that program close it."
            )
        time.sleep(_POLL)


def _is_open_here(path: str | os.PathLike[str]) -> bool:
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if link.samefile(path):
                return True
    return False


def _is_remote(path: str | os.PathLike[str]) -> bool:
    with suppress(OSError):
        device = os.stat(path).st_dev
        for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
            if line.split()[2] == f"{os.major(device)}:{os.minor(device)}":
                return line.partition(" - ")[2].startswith(_REMOTE)
    return False
