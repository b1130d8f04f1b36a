"""Finds out that a program lacks entries: those of its file, or those that others had written.

Loading a program empties its tables. The controller puts back only what its file states.
"""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from p4price.base.problems import listed
from p4price.control.ledger import Ledger, some_of
from p4price.control.record import read_record
from p4price.settings import SwitchSettings
from p4price.targets.p4runtime.client import Client
from p4price.targets.program.entities import collection_of, entries_of
from p4price.targets.program.files import PRICING_TABLES
from p4price.targets.program.keeper import WantedEntries, each_held, lacking, read_held

_LEAST_REST = 1.0  # seconds between a controller's looks
_REST_FACTOR = 50  # times what a look took, since tables can be large


def _open_tables(client: Client) -> dict[str, int]:
    """The ids of the program's own tables that take entries, by name."""
    names = set(client.added_tables(PRICING_TABLES))
    tables = (one.preamble for one in client.p4info.tables if one.match_fields)
    return {table.name: table.id for table in tables if table.name in names}


def _filled_by_others(client: Client, ours: frozenset[str], names: Iterable[str]) -> frozenset[str]:
    ids = _open_tables(client)

    def is_filled(name: str) -> bool:
        return any(key not in ours for key, _ in each_held(client, [entries_of(ids[name])]))

    return frozenset(filter(is_filled, ids.keys() & set(names)))


def _expects_others(settings: SwitchSettings) -> bool:
    return settings.program is not None and "entries" not in settings.program.model_fields_set


def _alarm(lost: frozenset[str], is_bare: bool) -> str | None:
    if lost:
        return (
            f"its program was loaded again, and the entries that others had written in "
            f"{listed(sorted(lost))} are gone; write them again, or list them under 'entries'"
        )
    if is_bare:
        return (
            "its program's tables have no entries, as after a restart; write them, or list them "
            "under 'entries'. If it needs none, say so with 'entries: []'"
        )
    return None


class LossWatch:
    """A controller's, for one switch. It outlives a connection."""

    def __init__(self) -> None:
        self.alarm: str | None = None
        self._filled: frozenset[str] = frozenset()  # by others, at the last look
        self._lost: frozenset[str] = frozenset()
        self._emptied: frozenset[str] = frozenset()  # since then, which also erased the record
        self._due = 0.0

    def note_loading(self) -> None:
        self._emptied, self._due = self._emptied | self._filled | self._lost, 0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def look(self, client: Client, ours: frozenset[str]) -> None:
        """It only reads, and may be slow. `ours` are the keys that the controller wrote."""
        began = time.monotonic()
        self._filled = _filled_by_others(client, ours, _open_tables(client))
        now = time.monotonic()
        self._due = now + max(_LEAST_REST, _REST_FACTOR * (now - began))

    def judge(self, client: Client, ledger: Ledger, settings: SwitchSettings) -> None:
        """Follows a look. It leaves what is lost in the switch's record, for `status`."""
        lost = (ledger.lost_tables | self._emptied).intersection(_open_tables(client))
        ledger.note_lost_tables(lost := lost - self._filled)
        self._lost, self._emptied = lost, frozenset()
        is_bare = _expects_others(settings) and bool(_open_tables(client)) and not self._filled
        self.alarm = _alarm(lost, is_bare)


class Findings(NamedTuple):
    notes: list[str]
    has_alarm: bool


class ProgramAudit:
    """An onlooker's, for one switch."""

    def __init__(self, name: str, client: Client) -> None:
        self._name, self._client = name, client
        self._wanted = WantedEntries(client)
        self._last: tuple[SwitchSettings | None, float, Findings] = None, 0, Findings([], False)

    def __call__(self, settings: SwitchSettings) -> Findings:
        seen, until, findings = self._last
        if settings.program and (seen is not settings or time.monotonic() >= until):
            began = time.monotonic()
            findings = self._findings(settings)
            self._last = settings, began + _REST_FACTOR * (time.monotonic() - began), findings
        return findings

    def _findings(self, settings: SwitchSettings) -> Findings:
        client, record = self._client, read_record(self._client)
        ours, lost = (
            (record.program_keys, record.lost_tables) if record else (frozenset[str](),) * 2
        )
        tables = _open_tables(client) if _expects_others(settings) else {}
        is_bare = bool(tables) and all(map(client.is_empty, tables))
        alarm = _alarm(lost - _filled_by_others(client, ours, lost), is_bare)
        notes = [f"{self._name}: alarm: {alarm}"] if alarm else []
        notes += (
            f"{self._name} differs from the file: {d}" for d in self._differences(settings, ours)
        )
        return Findings(notes, alarm is not None)

    def _differences(self, settings: SwitchSettings, ours: frozenset[str]) -> Iterator[str]:
        wanted = self._wanted(settings)
        held = read_held(self._client, map(collection_of, (*wanted, *ours)))
        if missing := [wanted[key].statement.where for key in lacking(wanted, held)]:
            yield f"the switch lacks {len(missing)} of the file's entries: {some_of(missing)}"
        if old := len(ours.intersection(held) - wanted.keys()):
            entries = "entry" if old == 1 else "entries"
            yield f"the switch has {old} {entries} that the file no longer has"
