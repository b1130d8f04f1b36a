"""Sweeps over made-up runs. As a program, this is `p4price` with them."""

from pathlib import Path

from p4price_lab import runs
from p4price_lab.sweep import job
from support.recordings import ONE_LINK, one_link
from support.waiting import eventually


def use_made_up_runs(set_attribute=setattr):
    set_attribute(job, "_WORKER", "support.sweep_worker:main")
    set_attribute(runs, "unavailable", lambda target, scenario: None)


class Stage:
    """The folder through which a test steers and watches support.sweep_worker."""

    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "scenario.yaml"
        self.file.write_text(f"description: '{folder}'\n{ONE_LINK}")

    def scenario(self, **overrides):
        return one_link(description=str(self.folder), **overrides)

    def make(self, behaviour, seed):
        (self.folder / f"{behaviour}-{seed}").touch()

    def mend(self):
        for path in self.folder.glob("*-[0-9]"):
            path.unlink()

    def started(self):
        """The seeds that have started since the last call."""
        log = self.folder / "started"
        seeds = sorted(map(int, log.read_text().split())) if log.exists() else []
        log.unlink(missing_ok=True)
        return seeds

    def hanging_processes(self):
        eventually((self.folder / "pids").exists)
        return [int(pid) for pid in (self.folder / "pids").read_text().split()]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


if __name__ == "__main__":
    from p4price.cli import main

    use_made_up_runs()
    main()
