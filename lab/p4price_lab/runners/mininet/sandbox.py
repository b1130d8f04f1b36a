"""Calls a function in network, mount and PID namespaces of its own.

The child is process 1 of its PID namespace. When it ends, however it ends, the kernel kills all
that it started, and their interfaces, namespaces and temporary files go with them. So there is
no clean-up code that a signal could skip.
"""

import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import NoReturn, TypeVar

from p4price.base.buildcache import cache_root
from p4price.base.processes import Child
from p4price.errors import P4PriceError
from p4price.pipeline import SOURCES_VARIABLE, sources_in_use
from p4price_lab.runners.calls import Progress, answer, follow
from p4price_lab.stopping import Stop

ISOLATE = (
    *("setpriv", "--pdeathsig", "KILL"),
    *("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"),
)
# A private tmpfs covers this folder. Covering /tmp could hide the user's checkout.
SCRATCH = "/dev/shm"

Result = TypeVar("Result")

_spares: list[Child] = []


def search_path() -> str:
    """PATH as the child sees it: absolute, and with the folders that `su` leaves out."""
    return os.pathsep.join([*map(os.path.abspath, os.get_exec_path()), "/usr/sbin", "/sbin"])


@contextmanager
def started_ahead(module: str = f"{__package__}.runner") -> Iterator[None]:
    """Has a child import `module` now, for the block's first `call` that passes no descriptors."""
    with suppress(OSError, P4PriceError):  # the caller's own checks will say what is wrong
        _spares.append(_start(module))
    try:
        yield
    finally:
        while _spares:
            (unused := _spares.pop()).kill()
            unused.reap()


def call(
    function: Callable[[Progress], Result],
    progress: Progress,
    *,
    pass_fds: Sequence[int] = (),
    passes_interrupt: bool = False,
    stop: Stop | None = None,
) -> Result:
    """Returns `function(progress)`, or raises its P4PriceError. Both travel by pickle.

    With `passes_interrupt`, Ctrl-C becomes a KeyboardInterrupt in `function`. A `stop` becomes
    SIGTERM, which process 1 ignores until it has a handler.
    """
    child = _spares.pop() if _spares and not pass_fds else _start(pass_fds=pass_fds)
    usual_handler = signal.getsignal(signal.SIGINT)

    def forward(number: int, _frame: object = None) -> None:
        with suppress(OSError):  # it has just ended
            child.channel.send(int(number))

    try:
        child.send(function)
        if passes_interrupt:
            signal.signal(signal.SIGINT, forward)
        result: Result = follow(child.channel, progress, stop, lambda: forward(signal.SIGTERM))
        return result
    except (EOFError, ConnectionError):
        raise child.failure() from None
    finally:
        if passes_interrupt:
            signal.signal(signal.SIGINT, usual_handler)
        child.reap()


def _start(*modules: str, pass_fds: Sequence[int] = ()) -> Child:
    child = Child(
        "the lab",
        f"{__name__}:_serve",
        prefix=ISOLATE,
        cwd="/",
        env={
            **os.environ,
            "PATH": search_path(),
            "TMPDIR": SCRATCH,
            # The child works in /, where a relative path would mean something else.
            "P4PRICE_CACHE": str(cache_root()),
            SOURCES_VARIABLE: str(sources_in_use()),
        },
        start_new_session=True,  # Ctrl-C is for the caller alone
        pass_fds=pass_fds,
    )
    child.send(modules)
    return child


def _serve(channel: Connection) -> None:
    gc.disable()  # imports make no garbage, and looking for it takes a sixth of their time
    for module in channel.recv():
        import_module(module)
    gc.freeze()
    gc.enable()
    function = channel.recv()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_follow_caller, args=(channel,), daemon=True).start()
    subprocess.run(["mount", "-n", "-t", "tmpfs", "p4price", SCRATCH], check=True)
    try:
        answer(channel, function)
    except KeyboardInterrupt:
        answer(channel, lambda _: sys.exit(128 + signal.SIGINT))


def _follow_caller(channel: Connection) -> NoReturn:
    with suppress(EOFError, ConnectionError):
        while number := channel.recv():
            signal.pthread_kill(threading.main_thread().ident or 0, number)
    os._exit(1)
