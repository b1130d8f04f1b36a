"""Saves the start of every frame with tcpdump: at each host, and between switches."""

import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from p4price.base.files import hand_over_tree
from p4price.base.processes import Process
from p4price_lab.runners import captures
from p4price_lab.runners.mininet.network import Network

_KEPT_BYTES = 192  # all our headers, with every option
_BUFFER_KIB = 16384
# The kernel hands tcpdump a part-filled block only after a second, and tcpdump does not wait for it
# when stopped. --immediate-mode would wake it for each frame, and take CPU from the run.
_LAST_BLOCK_S = 1.5


class Captures:
    def __init__(self, network: Network, folder: Path) -> None:
        """Returns once every capture is running."""
        self._folder = folder
        self._has_filled_disk = False
        self.processes: list[Process] = []
        for path, end in captures.prepare(folder, network.topology).items():
            # Without -Z it would give up root, and with that the signal that ends it with the lab.
            command = ["tcpdump", "-n", "-Z", "root", "-i", network.interface(end)]
            command += ["-s", str(_KEPT_BYTES), "-B", str(_BUFFER_KIB)]
            if network.is_host(end.node):
                command = network.inside(end.node, command)
            else:
                command.append("--direction=in")
            self.processes.append(Process(f"the capture {path.name}", [*command, "-w", str(path)]))
        for process in self.processes:
            process.wait_until(partial(_is_listening, process))
        hand_over_tree(folder)

    def watch_disk(self) -> None:
        """On a full disk tcpdump writes broken files without a word, and the results need room."""
        with suppress(OSError):  # the folder has been removed
            space = shutil.disk_usage(self._folder)
            if space.total and not space.free and not self._has_filled_disk:
                self._has_filled_disk = True
                for process in self.processes:
                    process.kill()
                captures.discard(self._folder)

    def finish(self) -> list[str]:
        """Warns of each file that is incomplete."""
        if not self._has_filled_disk:
            time.sleep(_LAST_BLOCK_S)
        for process in self.processes:
            process.stop()
        self.watch_disk()
        if self._has_filled_disk:
            return [captures.DISK_FILLED]
        return [warning for process in self.processes if (warning := _warning(process))]


def _warning(process: Process) -> str | None:
    output = process.output()
    if "dropped by kernel" not in output:
        return f"tcpdump ended early, so {process.description} misses some frames."
    if "\n0 packets dropped by kernel" not in output:
        return f"The machine was too busy for {process.description}, which misses some frames."
    return None


def _is_listening(process: Process) -> bool:
    return "listening on" in process.output()
