"""`p4price top`."""

import itertools
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from p4price.cli.operating import (
    NetworkFile,
    StateFolder,
    finite,
    in_force,
    port_table,
    quieten_grpc,
)
from p4price.errors import P4PriceError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from p4price.settings import Network
    from p4price.status import PortStatus

_FIRST_WAIT = 5.0  # for a switch's first figures, beyond one interval


def top(
    network: NetworkFile,
    every: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds between updates.")] = 1,
    count: Annotated[
        int | None, typer.Option("--count", "-n", min=1, help="Stop after this many updates.")
    ] = None,
    state: StateFolder = None,
) -> None:
    """Watch the ports live, the longest queue first. Ctrl-C ends it."""
    quieten_grpc()
    from rich.console import Console
    from rich.live import Live

    board, console = _Board(in_force(network, state), finite("--every", every)), Console()
    with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
        board.has_news.wait(every + _FIRST_WAIT)
        for number in itertools.islice(itertools.count(), count):
            time.sleep(every if number else every / 2)
            try:
                board.follow(in_force(network, state))
                problems = []
            except P4PriceError as error:
                problems = [str(error)]
            frame = board.frame(problems)
            live.update(frame, refresh=True) if console.is_terminal else console.print(frame)


class _Board:
    """The latest from each switch. Each has a thread, so that a dead one stops no other."""

    def __init__(self, network: "Network", every: float) -> None:
        self.has_news = threading.Event()
        self._every = every
        self._latest: dict[str, list[PortStatus] | str] = {}
        self.follow(network)

    def follow(self, network: "Network") -> None:
        self._network = network
        for name in network.switches.keys() - self._latest.keys():
            self._latest[name] = f"{name}: no answer yet"
            threading.Thread(target=self._watch, args=(name,), daemon=True).start()

    def frame(self, notes: list[str]) -> "RenderableType":
        latest = [self._latest.get(name, []) for name in self._network.switches]
        ports = [port for news in latest if not isinstance(news, str) for port in news]
        ports.sort(key=lambda port: -round(port.change.mean_wait, 5))
        return port_table(ports, [*(news for news in latest if isinstance(news, str)), *notes])

    def _watch(self, name: str) -> None:
        while name in self._network.switches:
            try:
                self._look(name)
            except P4PriceError as error:
                self._report(name, str(error))
                time.sleep(self._every)
        del self._latest[name]

    def _look(self, name: str) -> None:
        from p4price.status import onlooker

        if first := self._network.switches.get(name):
            with onlooker(name, first) as switch:
                switch.look(first)
                while True:
                    time.sleep(self._every)
                    settings = self._network.switches.get(name)
                    if settings is None or settings.place != first.place:
                        return
                    ports = switch.look(settings)
                    self._report(name, ports or "\n".join(switch.notes) or [])

    def _report(self, name: str, news: "list[PortStatus] | str") -> None:
        self._latest[name] = news
        self.has_news.set()
