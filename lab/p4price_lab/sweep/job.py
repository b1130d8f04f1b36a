"""Runs one point in a process of its own, so that a crash costs only that point."""

import os
import signal
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from p4price.base.processes import Child

_WORKER = "p4price_lab.sweep.worker:main"
_POLL_SECONDS = 0.1
_TAIL_BYTES = 2000


@dataclass(frozen=True)
class Job:
    scenario_text: str
    seed: int
    target: str
    conditions: dict[str, str]  # those in its key
    inputs: dict[str, bytes]  # by path: each file that a flow names, as it was when the sweep began


@dataclass(frozen=True)
class Finished:
    files: dict[str, str] = field(default_factory=dict)  # by name; none if it failed
    error: str | None = None


def execute(job: Job, is_abandoned: Callable[[], bool]) -> Finished:
    # Each point has one core, so numpy's threads would only get in each other's way.
    environment = {"OMP_NUM_THREADS": "1", **os.environ}
    with (
        tempfile.TemporaryDirectory() if job.inputs else nullcontext() as scratch,
        Child("its process", _WORKER, tied=True, env=environment) as worker,
    ):
        try:
            worker.channel.send((job, scratch))
            while not worker.channel.poll(_POLL_SECONDS):
                if is_abandoned():
                    return Finished(error="it was abandoned")
            finished: Finished = worker.channel.recv()
        except (EOFError, OSError):
            cause = _cause_of_death(worker.wait())
            return Finished(error=f"{cause}\n{worker.output(_TAIL_BYTES)}".strip())
    return finished


def _cause_of_death(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process was killed. If memory ran out, try fewer --jobs."
    if status < 0:
        return f"its process died: {signal.strsignal(-status)}"
    return f"its process exited with status {status}"
