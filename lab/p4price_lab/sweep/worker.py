"""The process that runs one point."""

from multiprocessing.connection import Connection
from pathlib import Path

from p4price.errors import P4PriceError
from p4price_lab.results.figures.run import Run, as_run
from p4price_lab.results.store.folder import essential_files
from p4price_lab.runs import run_scenario
from p4price_lab.scenario import Scenario, parse_scenario
from p4price_lab.sweep.conditions import conditions
from p4price_lab.sweep.job import Finished, Job


def _run(job: Job, scratch: str) -> Finished:
    try:
        _check_conditions(job)
        scenario = parse_scenario(job.scenario_text)
        recording = run_scenario(_with_inputs(scenario, job, scratch), job.target, seed=job.seed)
        _check_conditions(job)
    except P4PriceError as error:
        return Finished(error=str(error))
    return Finished(essential_files(Run(as_run(scenario, recording), recording)))


def _check_conditions(job: Job) -> None:
    """A result must not be kept under a key that says it ran on something else."""
    then, now = job.conditions, conditions(job.target)
    if changed := [name for name in then | now if then.get(name) != now.get(name)]:
        raise P4PriceError(
            f"not the same as when, or where, the sweep began: {', '.join(changed)}."
        )


def _with_inputs(scenario: Scenario, job: Job, scratch: str) -> Scenario:
    """The scenario, with the job's own copies of its files."""
    if not job.inputs:
        return scenario
    copies = {}
    for number, (path, content) in enumerate(job.inputs.items()):
        copy = Path(scratch, f"{number}{Path(path).suffix}")
        copy.write_bytes(content)
        copies[path] = str(copy)
    flows = tuple(
        flow.model_copy(update={key: copies[path] for key, path in flow.files.items()})
        for flow in scenario.flows
    )
    return scenario.model_copy(update={"flows": flows})


def main(sweep: Connection) -> None:
    sweep.send(_run(*sweep.recv()))
