"""The settings that a switch really holds, and how a network file differs from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from p4price.base.units import Buffer
from p4price.control.forwarding import FORWARDING_TABLES, describe_entry, forwarding_entries
from p4price.control.ledger import some_of
from p4price.control.port_control import PortControl
from p4price.control.reconcile import Key, by_key, key_of
from p4price.control.record import read_record
from p4price.laws.base import CHOICE_TABLE
from p4price.queueing import SERVICE_TABLES, allot
from p4price.queueing.allotment import TRUST_TABLE
from p4price.settings import Port, Queue, SwitchSettings
from p4price.switch import Entry, QueueLoad, Shape, Share
from p4price.targets.p4runtime.client import Client
from p4price.targets.traffic.builtin import Limits
from p4price.telemetry import PORTS

_CHOOSING_TABLES = (CHOICE_TABLE, *SERVICE_TABLES)


@dataclass(frozen=True)
class Held:
    ports: dict[int, Port]  # those that have a rate
    port_notes: dict[int, list[str]]  # for each of those
    notes: list[str]  # on the rest of the switch


class _Untouched:
    """A traffic manager for ports that are only worked out."""

    def shape(self, port: int, shape: Shape) -> None: ...

    def share(self, port: int, shares: Sequence[Share]) -> None: ...

    def observe(self, port: int, packets_per_s: float, mean_frame_bytes: float) -> None: ...

    def observe_queues(self, port: int, loads: Sequence[QueueLoad]) -> None: ...


def read_held(
    name: str, client: Client, file: SwitchSettings, limits: Mapping[int, Limits] | None
) -> Held:
    """The switch's record, checked against its entries and, where it tells them, its `limits`."""
    record = read_record(client)
    stated = record.ports if record else file.ports
    installed = by_key(entry for table in _CHOOSING_TABLES for entry in client.read_entries(table))
    numbers = sorted({*stated, *file.ports, *(limits or ()), *map(_port_of, installed)})
    ports = {number: stated.get(number, Port()) for number in numbers}
    controls = [PortControl(n, ports[n], _Untouched(), part) for n, part in allot(ports).items()]
    for table in {law.table for control in controls for law in control.laws}:
        installed |= by_key(client.read_entries(table))

    held = Held({}, {}, [*_forwarding_notes(name, client, file)])
    if record is None and file.ports:
        held.notes.append(
            f"{name} has no record of its settings, so those that cannot be read from it are "
            "the file's. `p4price control` leaves one."
        )
    for control in controls:
        number, place = control.number, f"{name} port {control.number}"
        port, is_altered = _as_installed(control, installed)
        if limits is not None:
            port = _as_limited(port, limits.get(number, Limits(None, 0)))
        notes, written = [], file.ports.get(number, Port())
        if is_altered and port.queue == Queue():  # which says no more than that it is unknown
            written = written.model_copy(update={"queue": port.queue})
        if changes := [*_differences(port, written)]:
            notes.append(f"{place} differs from the file: {'; '.join(changes)}")
        if is_altered:
            notes.append(f"{place} differs from the file: its queue was set by something else")
        if port.rate:
            held.ports[number], held.port_notes[number] = port, notes
        else:
            held.notes.extend(notes)
    return held


def _as_installed(control: PortControl, installed: Mapping[Key, Entry]) -> tuple[Port, bool]:
    """The port as far as its entries bear it out, and whether they say something else."""
    port, number = control.settings, control.number
    wanted = by_key((*control.entries(), *control.choices()))
    found = {key: entry for key, entry in installed.items() if _port_of(key) == number}
    actions = {key: entry.action for key, entry in wanted.items()}
    # A law that the port has left lingers for a step, so only these tables may hold no more.
    chosen = {k: e.action for k, e in found.items() if k in wanted or k[0] in _CHOOSING_TABLES}
    key = (CHOICE_TABLE, (number,))
    choice, expected = found.get(key), wanted.get(key)
    if choice and choice != expected and (CHOICE_TABLE, (number + PORTS,)) not in found:
        byte_time_us = choice.params[1] / (1 << 24)
        if byte_time_us and not (expected and expected.params[1] == choice.params[1]):
            port = port.model_copy(update={"rate": float(f"{8e6 / byte_time_us:.4g}")})
    trust = (TRUST_TABLE, (number,))
    if (trust in found) != (trust in wanted):
        port = port.model_copy(update={"trusted": trust not in found})
        actions.pop(trust, None)
        chosen.pop(trust, None)
    if chosen != actions or (choice and expected and choice.params[0] != expected.params[0]):
        return port.model_copy(update={"queue": Queue()}), True
    is_fixed = not (port.queue.is_tuned or port.queue.is_divided)
    fixed = (entry for law in control.laws if is_fixed for entry in (law.entry(), law.choice()))
    return port, any(found[key_of(entry)] != entry for entry in fixed)


def _as_limited(port: Port, limits: Limits) -> Port:
    port = port.model_copy(update={"rate": limits.rate_bps})
    if limits.rate_bps and limits.buffer_bytes != port.buffer_bytes:
        return port.model_copy(update={"buffer": Buffer(limits.buffer_bytes, "bytes")})
    return port


def _differences(held: Port, written: Port) -> Iterator[str]:
    ours, theirs = _keys_of(held), _keys_of(written)
    for key, value in ours.items():
        is_same_buffer = key == "buffer" and held.buffer_bytes == written.buffer_bytes
        if value != theirs[key] and not is_same_buffer:
            yield f"{key} is {_shown(value)} on the switch, and {_shown(theirs[key])} in the file"


def _keys_of(port: Port) -> dict[str, Any]:
    keys = port.model_dump(mode="json", by_alias=True)
    queue = keys.pop("queue")
    return {**keys, **queue}


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "not set" if value is None else str(value)


def _forwarding_notes(name: str, client: Client, file: SwitchSettings) -> Iterator[str]:
    if file.program:
        return
    found = {entry for table in FORWARDING_TABLES for entry in client.read_entries(table)}
    wanted = set(forwarding_entries(file))
    for verb, entries in (("has", found - wanted), ("lacks", wanted - found)):
        if entries:
            things = some_of(sorted(map(describe_entry, entries)))
            yield f"{name} differs from the file: the switch {verb} {things}"


def _port_of(key: Key) -> int:
    (queue,) = key[1]
    assert isinstance(queue, int)
    return queue % PORTS
