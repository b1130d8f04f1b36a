"""Keeps a program's entries as its settings state them, and leaves all others alone.

The switch's record lists the keys that are ours, so they are known after a controller's restart.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import NamedTuple

from p4price.control.ledger import Ledger, some_of
from p4price.errors import OccupiedError
from p4price.proto import p4runtime_pb2 as p4rt
from p4price.settings import SwitchSettings
from p4price.settings.describe import counted
from p4price.settings.entries import Statement
from p4price.targets.p4runtime.client import Client
from p4price.targets.program.entities import (
    collection_of,
    drop_full_ranges,
    effect_of,
    entries_of,
    is_default,
    key_of,
    requests_for,
)
from p4price.targets.program.resolving import Resolved, resolve

Wanted = Mapping[str, Resolved]
Held = Mapping[str, p4rt.Entity]


class _Write(NamedTuple):
    stage: int  # a switch may reorder the updates of one request, so each stage has its own
    update: p4rt.Update
    what: str  # for a message


def read_held(client: Client, collections: Iterable[str]) -> Held:
    return dict(each_held(client, collections))


def each_held(client: Client, collections: Iterable[str]) -> Iterator[tuple[str, p4rt.Entity]]:
    requests = requests_for(collections)
    tables = {table.preamble.id: table for table in client.p4info.tables}
    for entity in client.read_entities(requests) if requests else ():
        if table := tables.get(entity.table_entry.table_id):
            drop_full_ranges(entity.table_entry, table)
        yield key_of(entity), entity


def lacking(wanted: Wanted, held: Held) -> list[str]:
    """The keys of those that the switch has not, or has with another effect."""
    return [
        key
        for key, (entity, _) in wanted.items()
        if key not in held or effect_of(held[key]) != effect_of(entity)
    ]


class WantedEntries:
    """Against the P4Info that a client runs. It keeps the last, as most changes are to ports."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._last: tuple[list[Statement], Wanted] = [], {}

    def __call__(self, settings: SwitchSettings) -> Wanted:
        statements, last = settings.program.statements if settings.program else [], self._last
        if statements != last[0]:
            client = self._client
            last = statements, resolve(statements, client.p4info, is_padded=client.pads_values)
            self._last = last
        return last[1]


class EntryKeeper:
    def __init__(self, client: Client, ledger: Ledger) -> None:
        self._client = client
        self._ledger = ledger
        self._wanted = WantedEntries(client)
        self._installed: Wanted | None = None

    def check(self, settings: SwitchSettings) -> None:
        self._wanted(settings)

    def admit(self, settings: SwitchSettings) -> None:
        """Raises OccupiedError if these settings would cost others their entries. It only reads."""
        wanted, ours = self._wanted(settings), self._ledger.program_keys
        held = self._read(wanted)
        self._refuse_clashes(wanted, held)
        if (other := self._ledger.other_file) and not self._ledger.replaces:
            kept = wanted.keys() - lacking(wanted, held)
            if lost := len(ours.intersection(held) - kept):
                raise OccupiedError(
                    f"{self._client.label} was configured from {other}, "
                    f"and would lose {lost} of its program's entries."
                )

    def forget(self) -> None:
        self._installed = None

    def prepare(self, settings: SwitchSettings) -> Callable[[], int]:
        wanted = self._wanted(settings)
        if wanted is self._installed:
            return lambda: 0
        held = self._read(wanted)
        self._refuse_clashes(wanted, held)
        return partial(self._install, settings, wanted, self._writes(wanted, held))

    def _read(self, wanted: Wanted) -> Held:
        return read_held(self._client, map(collection_of, (*wanted, *self._ledger.program_keys)))

    def _refuse_clashes(self, wanted: Wanted, held: Held) -> None:
        """A table always has a default, so that is no one's."""
        ours = self._ledger.program_keys
        taken = (key for key in lacking(wanted, held) if key in held and not is_default(key))
        clashes = [wanted[key].statement.where for key in taken if key not in ours]
        if clashes and not self._ledger.replaces:
            raise OccupiedError(
                f"{self._client.label} would lose what was written by hand under "
                f"{counted(len(clashes), 'key')} of the file's entries: {some_of(clashes)}."
            )

    def _writes(self, wanted: Wanted, held: Held) -> list[_Write]:
        """Groups before the entries that use them. Deletes last, unless a table needs the room."""
        counts = Counter(map(collection_of, wanted.keys() | held.keys()))
        sizes = {entries_of(one.preamble.id): one.size for one in self._client.p4info.tables}
        writes = []
        for key in lacking(wanted, held):
            entity, statement = wanted[key]
            change = p4rt.Update.MODIFY if key in held or is_default(key) else p4rt.Update.INSERT
            stage = 2 if entity.HasField("table_entry") else 1
            writes.append(_Write(stage, p4rt.Update(type=change, entity=entity), statement.where))
        for key in sorted(self._ledger.program_keys.intersection(held) - wanted.keys()):
            collection = collection_of(key)
            is_full = collection in sizes and counts[collection] > sizes[collection]
            stage = 0 if is_full else 3 if held[key].HasField("table_entry") else 4
            writes.append(_Write(stage, _removal(held[key]), "to remove an entry"))
        return sorted(writes, key=lambda write: write.stage)

    def _install(self, settings: SwitchSettings, wanted: Wanted, writes: list[_Write]) -> int:
        ledger, self._installed = self._ledger, None
        # Before the writes too, so that they are known as ours even if they are cut short.
        ledger.claim_program_keys(settings, ledger.program_keys.union(wanted))
        for _, stage in groupby(writes, lambda write: write.stage):
            self._client.write_entities([(write.update, write.what) for write in stage])
        ledger.claim_program_keys(settings, frozenset(wanted))
        self._installed = wanted
        return len(writes)


def _removal(entity: p4rt.Entity) -> p4rt.Update:
    """A default that is modified to no action becomes the program's own again (P4Runtime, 9.1)."""
    if not entity.table_entry.is_default_action:
        return p4rt.Update(type=p4rt.Update.DELETE, entity=entity)
    default = p4rt.TableEntry(table_id=entity.table_entry.table_id, is_default_action=True)
    return p4rt.Update(type=p4rt.Update.MODIFY, entity=p4rt.Entity(table_entry=default))
