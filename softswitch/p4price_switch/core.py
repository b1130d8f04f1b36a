"""One running copy of a P4 program, with no ports, no clock and no server."""

import weakref
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from p4price.errors import P4PriceError
from p4price.switch import Cell, Change, Count, Entry, Prefix, Update
from p4price_switch.native import ffi, load, program_library
from p4price_switch.schema import Call, Counter, Program, Rule
from p4price_switch.tables import Entries, RequestError
from p4price_switch.translate import translate

__all__ = ["Core"]


class Core:
    """A `p4price.switch.Switch` in this process. Use it from one thread at a time.

    `handle` is the address of its `struct p4sw_pipeline` (runtime/p4sw_pipeline.h), through which
    C code passes packets for as long as this object lives.
    """

    def __init__(self, program_json: str | bytes, *, seed: int = 1) -> None:
        program, self._library = _load(program_json)
        self._core = self._library.p4sw_create(seed % (1 << 64))
        self.handle = int(ffi().cast("uintptr_t", self._core))
        if not self.handle:
            raise P4PriceError("not enough memory for the program's counters and registers")
        # At exit a packet thread may still be running, so leave the memory to the system then.
        weakref.finalize(self, self._library.p4sw_destroy, self._core).atexit = False
        self.counters = program.counters
        self.tables = {
            name: Entries(table, self._library, self._core)
            for name, table in program.tables.items()
        }

    def read_entries(self, table: str) -> list[Entry]:
        return [
            Entry(table, cast(tuple[int | Prefix, ...], rule.match), *rule.call, rule.metadata)
            for rule in self._table(table).rules()
        ]

    def write(self, updates: Sequence[Update]) -> None:
        """Applies the updates in order, and stops at the first that is refused."""
        for change, entry in updates:
            table = self._table(entry.table)
            rule = Rule(entry.match, Call(entry.action, entry.params), metadata=entry.metadata)
            if change is Change.INSERT:
                table.insert(rule)
            elif change is Change.MODIFY:
                table.modify(rule)
            else:
                table.delete(rule.match)

    def read_counters(self, cells: Sequence[Cell]) -> list[Count]:
        places = [self.counter(name, index).first + index for name, index in cells]
        counts = ffi().new("struct count[]", len(places))
        self._library.p4sw_read_counts(self._core, places, len(places), counts)
        return [Count(count.packets, count.bytes) for count in counts]

    def write_counter(self, name: str, index: int | None, count: Count) -> None:
        """Sets one cell, or with None all of them."""
        counter = self.counter(name, index)
        first, cells = (0, counter.size) if index is None else (index, 1)
        self._library.p4sw_write_counts(self._core, counter.first + first, cells, *count)

    def process(
        self, frame: bytes, port: int, *, now_ns: int = 0, wait_ns: int = 0, depth: int = 0
    ) -> tuple[int, bytes] | None:
        """The egress port and the frame that leaves, after the given wait behind `depth` others."""
        room = len(frame) + self._library.p4sw_max_header_bytes(self._core)
        out, where = ffi().new("uint8_t[]", room), ffi().new("uint32_t *", port)
        length = self._library.p4sw_process(
            self._core, frame, len(frame), where, now_ns, wait_ns, depth, out
        )
        return None if length < 0 else (where[0], ffi().buffer(out, length)[:])

    def counter(self, name: str, index: int | None = None) -> Counter:
        """The counter of that name, which must have that cell."""
        counter = self.counters.get(name)
        if counter is None:
            raise RequestError("NOT_FOUND", f"the program has no counter {name!r}")
        if index is not None and not 0 <= index < counter.size:
            code = "INVALID_ARGUMENT" if index < 0 else "OUT_OF_RANGE"
            raise RequestError(code, f"counter {name!r} has {counter.size} cells, so no {index}")
        return counter

    def _table(self, name: str) -> Entries:
        if name not in self.tables:
            raise RequestError("NOT_FOUND", f"the program has no table {name!r}")
        return self.tables[name]


@lru_cache(maxsize=8)
def _load(program_json: str | bytes) -> tuple[Program, Any]:
    program = translate(program_json)
    return program, load(program_library(program.source))
