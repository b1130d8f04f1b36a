"""Runs a switch until SIGINT or SIGTERM."""

import gc
import os
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any


def serve(**options: Any) -> None:
    """Takes the arguments of `running_switch`."""
    signals: SimpleQueue[int] = SimpleQueue()  # unlike an Event, safe to use from a handler
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.put(received))
    with _load_server()(**options) as address:
        print(f"listening on {address}", flush=True)
        signals.get()


def _load_server() -> Callable[..., AbstractContextManager[str]]:
    # gRPC reads these on import. We fork only to run the compiler, which needs nothing of gRPC.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    from p4price_switch.server import running_switch

    return running_switch


def serve_parent(parent: Connection) -> None:
    """As a `Child`, it loads its code first, and then receives `serve`'s arguments.

    So the lab can start a switch while it still makes the interfaces.
    """
    gc.disable()  # imports make no garbage
    _load_server()
    gc.freeze()
    gc.enable()
    serve(**parent.recv())
