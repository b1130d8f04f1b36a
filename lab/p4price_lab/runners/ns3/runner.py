"""Runs a simulation in a child process, so that a crash or Ctrl-C leaves nothing behind."""

import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from p4price.errors import P4PriceError
from p4price_lab.plan import Plan
from p4price_lab.results.recording import Recording
from p4price_lab.runners.ns3.build import simulator_library
from p4price_lab.stopping import Stop

# With our own search path, and not the working directory, which may hold anything.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from p4price_lab.runners.ns3.worker import main; main()"
)
_TAIL_BYTES = 2000


def run(plan: Plan, *, progress: Callable[[float], None], stop: Stop | None = None) -> Recording:
    """`progress` is given the simulated seconds done."""
    stop = stop or Stop()
    job = pickle.dumps((simulator_library(), plan))
    with (
        tempfile.TemporaryFile() as request,
        tempfile.TemporaryFile() as log,
    ):
        request.write(job)
        request.seek(0)
        with subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as child:
            assert child.stdout is not None
            try:
                with stop.heeded(child.terminate):
                    if recording := _listen(child.stdout, progress, stop):
                        return recording
                raise _failure(child.wait(), log)
            finally:
                child.kill()


def _listen(answers: IO[bytes], progress: Callable[[float], None], stop: Stop) -> Recording | None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            message = pickle.load(answers)
            if isinstance(message, P4PriceError):
                raise message
            if isinstance(message, Recording):
                return message
            progress(message)
            stop.remind()
    return None


def _failure(status: int, log: IO[bytes]) -> P4PriceError:
    log.seek(0)
    said = log.read()[-_TAIL_BYTES:].decode(errors="replace").strip()
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    hint = " It may have run out of memory." if status == -signal.SIGKILL else ""
    return P4PriceError(f"the simulator stopped early: {cause}.{hint}\n{said}".strip())
