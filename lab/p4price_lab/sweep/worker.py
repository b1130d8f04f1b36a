"""The process that runs one point: a job on standard input, and its files on standard output."""

import base64
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from p4price.errors import P4PriceError
from p4price_lab.results.figures.run import Run
from p4price_lab.results.store.folder import as_run, essential_files
from p4price_lab.runs import run_scenario
from p4price_lab.scenario import Scenario, parse_scenario
from p4price_lab.sweep.conditions import differences
from p4price_lab.sweep.job import Finished, Job, die_with_sweep


def _run(job: Job, scratch: str) -> Finished:
    try:
        _check_conditions(job)
        scenario = parse_scenario(job.scenario_text)
        recording = run_scenario(_with_traces(scenario, job, scratch), job.target, seed=job.seed)
        _check_conditions(job)
    except P4PriceError as error:
        return Finished(error=str(error))
    return Finished(essential_files(Run(as_run(scenario, recording), recording)))


def _check_conditions(job: Job) -> None:
    """A result must not be kept under a key that says it ran on something else."""
    if changed := differences(job.conditions, job.target):
        raise P4PriceError(
            f"not the same as when, or where, the sweep began: {', '.join(changed)}."
        )


def _with_traces(scenario: Scenario, job: Job, scratch: str) -> Scenario:
    """The scenario, playing the job's own copies."""
    if not job.traces:
        return scenario
    copies = {}
    for number, (path, content) in enumerate(job.traces.items()):
        copy = Path(scratch, f"{number}{Path(path).suffix}")
        copy.write_bytes(base64.b64decode(content))
        copies[path] = str(copy)
    flows = tuple(
        flow.model_copy(update={key: copies[path] for key, path in flow.files.items()})
        for flow in scenario.flows
    )
    return scenario.model_copy(update={"flows": flows})


def main() -> None:
    die_with_sweep(int(sys.argv[1]))
    with os.fdopen(os.dup(1), "w") as reply:
        os.dup2(2, 1)  # whatever a simulator prints must stay out of the reply
        job, scratch = json.load(sys.stdin)
        json.dump(asdict(_run(Job(**job), scratch)), reply)
