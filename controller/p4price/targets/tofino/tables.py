"""Tofino's tables, shown as the v1model ones that the controller knows."""

from collections import Counter
from collections.abc import Iterable, Sequence

from p4price.control.forwarding import FORWARDING_TABLES
from p4price.control.reconcile import Key, by_key, key_of, reconcile
from p4price.errors import InputError, P4PriceError
from p4price.laws.base import CHOICE_TABLE
from p4price.mechanisms.lookups import STATIC_TABLES, static_entries
from p4price.queueing import SERVICE_TABLES
from p4price.switch import Change, Entry, Switch, Update
from p4price.targets.p4runtime.schema import Schema
from p4price.targets.tofino import lookups
from p4price.targets.tofino.entries import byte_time_of, can_restate, price_per_level, restate
from p4price.targets.tofino.notes import from_note
from p4price.telemetry import PORTS

_PRICE_TABLES = ("backlog_prices", "price_rules")
_LAW_TABLES = (*_PRICE_TABLES, "virtual_queues", "load_codes")
# In the order of writing. An entry with a note goes in after those that were made with it.
_NOTED_TABLES = (*_LAW_TABLES, *SERVICE_TABLES, CHOICE_TABLE)
_NEEDED_TABLES = ("rule.periods", "flow_vectors", "delay_dscps", "untrusted_dscps")
_PORT_TABLES = (*_NEEDED_TABLES, *_NOTED_TABLES)
_UNUSED_TABLES = ("rule.decay.shares",)  # Tofino does not smooth the arrivals
_PRODUCTS = ("rule", "vq.drain", "explicit", "mcp.backlog")

# v1model's lookup tables, each with those of Tofino's that go in when it does.
_LOOKUP_TABLES = {
    "level_to_log": ("level_to_log",),
    "price_to_chance": ("price_to_chance",),
    "delay_buckets": (
        "delay_buckets",
        "draw_to_log",
        "chance_to_log",
        *(f"{product}.{table}" for product in _PRODUCTS for table in ("logs", "products")),
    ),
}
TABLES = (*_PORT_TABLES, *(table for tables in _LOOKUP_TABLES.values() for table in tables))


class Tables:
    """Tables that p4price does not know are neither read nor written."""

    def __init__(self, chip: Switch, schema: Schema, queue_ids: int) -> None:
        self._chip = chip
        self._sizes = {table.preamble.name: table.size for table in schema.p4info.tables}
        self._queue_ids = queue_ids
        self._is_known = False  # whether the three below match the chip
        self._installed: dict[int, dict[Key, Entry]] = {}  # by port
        self._stated: dict[int, dict[Key, Entry]] = {}  # by port, as v1model would have them
        self._byte_times: dict[int, float] = {}  # by queue

    def size(self, table: str) -> int | None:
        return self._sizes.get(table) if table in FORWARDING_TABLES else None

    def stated(self, table: str, port: int) -> Entry | None:
        """What the controller last wrote, or found."""
        self._learn()
        return self._stated.get(port, {}).get((table, (port,)))

    def read(self, table: str) -> list[Entry]:
        if table in STATIC_TABLES:
            is_right = not self._lookup_updates(table)
            return [entry for entry in static_entries() if is_right and entry.table == table]
        if table == CHOICE_TABLE:  # a controller is taking stock, perhaps after another one
            self._is_known = False
        if table in _NOTED_TABLES:
            return [from_note(entry) for entry in self._read(table)]
        return self._read(table) if table in FORWARDING_TABLES else []

    def write(self, updates: Sequence[Update]) -> None:
        """Nothing is written unless all of it can be restated, and fits."""
        tables = dict.fromkeys(entry.table for _, entry in updates)
        for _, entry in updates:
            self._check(entry)
        first = [
            u for table in tables if table in STATIC_TABLES for u in self._lookup_updates(table)
        ]
        last = [update for update in updates if update.entry.table in FORWARDING_TABLES]
        self._learn()
        self._is_known = False
        changes = self._restate([u for u in updates if u.entry.table in _NOTED_TABLES])
        if writes := [*first, *changes, *last]:
            self._chip.write(writes)
        self._is_known = True

    def prices_per_level(self) -> dict[int, float]:
        """By queue. An onlooker has to ask the chip each time, as the controller retunes."""
        if self._is_known:
            entries = [entry for stated in self._stated.values() for entry in stated.values()]
            byte_times = self._byte_times
        else:
            entries = [from_note(e) for e in self._read(*_PRICE_TABLES, CHOICE_TABLE)]
            byte_times = _byte_times(entries)
        return {
            _queue(entry): price_per_level(entry, byte_times[_queue(entry)])
            for entry in entries
            if entry.table in _PRICE_TABLES and _queue(entry) in byte_times
        }

    def _read(self, *tables: str) -> list[Entry]:
        present = (table for table in tables if table in self._sizes)
        return [entry for table in present for entry in self._chip.read_entries(table)]

    def _check(self, entry: Entry) -> None:
        table = entry.table
        if table in STATIC_TABLES or table in _UNUSED_TABLES:
            return
        if table not in self._sizes:
            raise P4PriceError(f"this Tofino program has no table {table}; see docs/tofino.md")
        if table not in FORWARDING_TABLES and not can_restate(entry):
            raise P4PriceError(f"Tofino cannot do {entry.action} in {table}; see docs/tofino.md")

    def _lookup_updates(self, static_table: str) -> list[Update]:
        tables = [table for table in _LOOKUP_TABLES[static_table] if table in self._sizes]
        wanted = (e for table in tables for e in lookups.entries_of(table, self._queue_ids))
        return reconcile(self._read(*tables), wanted, delete_first=True)

    def _learn(self) -> None:
        if self._is_known:
            return
        entries = self._read(*_PORT_TABLES)
        stated = [from_note(entry) for entry in entries if entry.table in _NOTED_TABLES]
        self._installed, self._stated = _by_port(entries), _by_port(stated)
        self._byte_times = _byte_times(stated)
        self._is_known = True

    def _restate(self, updates: Sequence[Update]) -> list[Update]:
        for change, entry in updates:
            stated = self._stated.setdefault(_queue(entry) % PORTS, {})
            if change is Change.DELETE:
                stated.pop(key_of(entry), None)
            else:
                stated[key_of(entry)] = entry
                self._byte_times |= _byte_times([entry])
        changes: list[Update] = []
        for port in dict.fromkeys(_queue(entry) % PORTS for _, entry in updates):
            # A law's entry is in µs, so it has to wait for the choice that gives the rate.
            wanted = by_key(
                made
                for entry in self._stated[port].values()
                if entry.table not in _LAW_TABLES or _queue(entry) in self._byte_times
                for made in restate(entry, self._byte_times.get(_queue(entry), 0))
            )
            changes += reconcile(self._installed.get(port, {}).values(), wanted.values())
            self._installed[port] = wanted
        if any(change is Change.INSERT for change, _ in changes):
            self._check_sizes()
        return sorted(changes, key=_turn)

    def _check_sizes(self) -> None:
        counts = Counter(table for port in self._installed.values() for table, _ in port)
        for table, count in counts.items():
            if count > self._sizes[table]:
                raise InputError(
                    f"the ports need {count} entries of {table}, which holds {self._sizes[table]}"
                )


def _turn(update: Update) -> tuple[int, int]:
    """A port leaves its law before the law's entries go, and their room is free for new ones."""
    is_delete = update.change is Change.DELETE
    if is_delete and update.entry.table == CHOICE_TABLE:
        return 0, 0
    return 1 if is_delete else 2, _PORT_TABLES.index(update.entry.table)


def _queue(entry: Entry) -> int:
    assert isinstance(entry.match[0], int)
    return entry.match[0]


def _by_port(entries: Iterable[Entry]) -> dict[int, dict[Key, Entry]]:
    ports: dict[int, dict[Key, Entry]] = {}
    for entry in entries:
        ports.setdefault(_queue(entry) % PORTS, {})[key_of(entry)] = entry
    return ports


def _byte_times(stated: Iterable[Entry]) -> dict[int, float]:
    return {_queue(entry): byte_time_of(entry) for entry in stated if entry.table == CHOICE_TABLE}
