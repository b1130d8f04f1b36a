"""What the commands for running switches share: their arguments, and the table of ports."""

import math
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from p4price.errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from p4price.settings import Network
    from p4price.status import PortStatus

NetworkFile = Annotated[Path, typer.Argument(help="A network file, in YAML or JSON.")]
StateFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where live changes are kept.", show_default="NETWORK.live"),
]

_Column = Callable[["PortStatus"], str]
_COLUMNS: dict[str, _Column] = {
    "port": lambda port: str(port.port),
    "Mb/s": lambda port: f"{port.rate / 1e6:{'.0f' if port.rate >= 1e9 else '.4g'}}",
    "used": lambda port: f"{port.utilisation:.1%}",
    "queue ms": lambda port: f"{port.change.mean_wait * 1e3:.2f}",
    "price": lambda port: f"{port.change.mean_price:.3g}",
    "marked": lambda port: "-" if port.queue.observe else f"{port.change.mark_rate:.1%}",
    "lost": lambda port: f"{port.change.loss:.2%}",
    "flows": lambda port: "-" if port.flows is None else str(port.flows),
    "γ": lambda port: "-" if port.gamma is None else f"{port.gamma:.3g}",
    "b0": lambda port: "-" if port.b0 is None else f"{port.b0:.1f}",
}
_CLASS_COLUMNS: dict[str, _Column] = {
    "k": lambda port: "-" if port.k is None else f"{port.k:.3g}",
    "d ms": lambda port: "-" if port.d is None else f"{port.d * 1e3:.3g}",
}


def quieten_grpc() -> None:
    """Before it is imported. It would log each failed try to connect, twice a second."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")


def finite(option: str, seconds: float) -> float:
    """Typer's ranges let `nan` through."""
    if not math.isfinite(seconds):
        raise InputError(f"{option} {seconds}: give a number of seconds")
    return seconds


def in_force(network: Path, state: Path | None) -> "Network":
    """The file with its saved live changes."""
    from p4price.daemon.store import ChangeStore, applied, standing, state_folder
    from p4price.settings import load_network

    loaded = load_network(network)
    store = ChangeStore(state_folder(network, state))
    switches = {}
    for name, settings in loaded.switches.items():
        changes = standing(settings, store.load(name))
        assert settings.origin is not None, "it was read from a file"
        origin = replace(settings.origin, live_ports=frozenset(changes))
        switches[name] = applied(settings, changes).with_origin(origin)
    return loaded.model_copy(update={"switches": switches})


def port_table(ports: Sequence["PortStatus"], notes: Sequence[str]) -> "RenderableType":
    """With alarms, trials and the notes below it."""
    from rich import box
    from rich.console import Group
    from rich.table import Table
    from rich.text import Text

    columns = _COLUMNS | (_CLASS_COLUMNS if any(port.k for port in ports) else {})
    is_roomy = shutil.get_terminal_size().columns >= 9 * len(columns)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, is_roomy))
    table.add_column("switch", overflow="fold")
    for heading in columns:
        table.add_column(heading.replace(" ", "\n"), justify="right", no_wrap=True)
    lines = []
    for port in ports:
        table.add_row(Text(port.switch), *(show(port) for show in columns.values()))
        place = f"{port.switch} port {port.port}"
        lines += [Text(f"{place}: alarm: {alarm.advice}", "red") for alarm in port.alarms]
        if port.queue.observe:
            lines.append(Text(f"{place} only observes: it {port.trial}"))
    every_note = dict.fromkeys((*(note for port in ports for note in port.notes), *notes))
    return Group(table, *lines, *map(Text, every_note))
