"""Runs one point in a process of its own, so that a crash costs only that point."""

import fcntl
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field

# With our own search path, in which a user's json.py or yaml.py in this folder plays no part.
_START = "import sys; sys.path[:] = sys.argv[2:]; import {} as worker; worker.main()"
_WORKER = "p4price_lab.sweep.worker"
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Job:
    scenario_text: str
    seed: int
    target: str
    conditions: dict[str, str]  # those in its key
    traces: dict[str, str]  # by path: each file as it was when the sweep began, in base 64


@dataclass(frozen=True)
class Finished:
    files: dict[str, str] = field(default_factory=dict)  # by name; none if it failed
    error: str | None = None


def execute(job: Job, is_abandoned: Callable[[], bool]) -> Finished:
    with (
        tempfile.TemporaryFile() as request,
        tempfile.TemporaryFile() as reply,
        tempfile.TemporaryFile() as log,
        tempfile.TemporaryDirectory() if job.traces else nullcontext() as scratch,
    ):
        # Each point has one core, so numpy's threads would only get in each other's way.
        environment = {"OMP_NUM_THREADS": "1", **os.environ}
        request.write(json.dumps([asdict(job), scratch]).encode())
        request.seek(0)
        watched, held = os.pipe()
        with open(watched, "rb"), open(held, "wb") as lifeline:
            worker = subprocess.Popen(
                [sys.executable, "-c", _START.format(_WORKER), str(watched), *sys.path],
                stdin=request,
                stdout=reply,
                stderr=log,
                pass_fds=[watched],
                env=environment,
                start_new_session=True,  # Ctrl-C is for the sweep alone
            )
            try:
                while not _has_ended(worker) and not is_abandoned():
                    pass
            finally:
                lifeline.close()
                worker.kill()
                worker.wait()
        if worker.returncode == 0:
            reply.seek(0)
            return Finished(**json.load(reply))
        log.seek(max(log.seek(0, os.SEEK_END) - 2000, 0))
        last_words = log.read().decode(errors="replace").strip()
        return Finished(error=f"{_cause_of_death(worker.returncode)}\n{last_words}".strip())


def die_with_sweep(lifeline: int) -> None:
    """Has the kernel kill this process group when the pipe's other end closes.

    That happens however the sweep ends, SIGKILL included, and needs no thread here to be running.
    """
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    try:
        os.read(lifeline, 1)
    except BlockingIOError:
        return
    sys.exit("the sweep has already ended")


def _has_ended(worker: subprocess.Popen[bytes]) -> bool:
    try:
        worker.wait(_POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _cause_of_death(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process was killed. If memory ran out, try fewer --jobs."
    if status < 0:
        return f"its process died: {signal.strsignal(-status)}"
    return f"its process exited with status {status}"
