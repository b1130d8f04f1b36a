"""`p4price status`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from p4price.cli.operating import NetworkFile, StateFolder, finite, quieten_grpc
from p4price.errors import P4PriceError

if TYPE_CHECKING:
    from p4price.status import PortStatus


def status(
    network: NetworkFile,
    over: Annotated[float, typer.Option(min=0.01, max=3600, help="Seconds to measure.")] = 1,
    state: StateFolder = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Show each port's load, queue and price. It only reads, so a controller can run beside it."""
    quieten_grpc()
    from rich.console import Console

    from p4price.cli.board import in_force, port_table
    from p4price.status import survey

    settings = in_force(network, state)
    ports, notes, errors = survey(settings, finite("--over", over))
    if as_json:
        print(json.dumps([_record(port) for port in ports], indent=1))
        for note in notes:
            typer.echo(note, err=True)
    elif len(errors) < len(settings.switches):
        Console().print(port_table(ports, notes))
    if errors:
        raise P4PriceError("\n".join(map(str, errors)))


def _record(port: "PortStatus") -> dict[str, object]:
    change = port.change
    return {
        "switch": port.switch,
        "port": port.port,
        "rate_mbps": port.rate / 1e6,
        "utilisation": port.utilisation,
        "queue_delay_ms": change.mean_wait * 1e3,
        "price": change.mean_price,
        "mark_rate": change.mark_rate,
        "loss": change.loss,
        "would_drop": change.would_drop,
        "flows": port.flows,
        "gamma": port.gamma,
        "b0": port.b0,
        "k": port.k,
        "d_ms": port.d and port.d * 1e3,
        "alarms": [alarm.value for alarm in port.alarms],
        "queue": port.queue.model_dump(mode="json", exclude_unset=True),
        "notes": list(port.notes),
    }
