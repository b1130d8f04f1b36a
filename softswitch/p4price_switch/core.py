"""One running copy of a P4 program, with no ports, no clock and no server."""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_int32, c_uint32, c_uint64, c_void_p
from functools import lru_cache
from typing import cast

from p4price.errors import P4PriceError
from p4price.switch import Cell, Change, Count, Entry, Prefix, Update
from p4price_switch.native import Signatures, load, program_library
from p4price_switch.schema import Call, Counter, Program, Rule
from p4price_switch.tables import Entries, RequestError
from p4price_switch.translate import translate

_SIGNATURES: Signatures = {
    "p4sw_create": (c_void_p, [c_uint64]),
    "p4sw_destroy": (None, [c_void_p]),
    "p4sw_put": (c_bool, [c_void_p, c_uint32, c_uint32, c_uint32, c_char_p]),
    "p4sw_set_default": (c_bool, [c_void_p, c_uint32, c_uint32, c_char_p]),
    "p4sw_remove": (None, [c_void_p, c_uint32, c_uint32, c_char_p]),
    "p4sw_read_counts": (None, [c_void_p, c_void_p, c_uint32, c_void_p]),
    "p4sw_write_counts": (None, [c_void_p, c_uint32, c_uint32, c_uint64, c_uint64]),
    "p4sw_process": (
        c_int32,
        [c_void_p, c_void_p, c_char_p, c_uint32, c_void_p, c_uint64, c_uint64, c_uint32, c_void_p],
    ),
}


class Core:
    """A `p4price.switch.Switch` in this process. Use it from one thread at a time.

    `handle` is the address of its `struct p4sw_pipeline` (runtime/p4sw_pipeline.h), through which
    C code passes packets for as long as this object lives.
    """

    def __init__(self, program_json: str | bytes, *, seed: int = 1) -> None:
        program, self._library = _load(program_json)
        self.handle: int = self._library.p4sw_create(seed % (1 << 64))
        if not self.handle:
            raise P4PriceError("not enough memory for the program's counters and registers")
        # At exit a packet thread may still be running, so leave the memory to the system then.
        weakref.finalize(self, self._library.p4sw_destroy, self.handle).atexit = False
        self.counters = program.counters
        self.tables = {
            name: Entries(table, self._library, self.handle)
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
        values = (c_uint64 * (2 * len(places)))()
        self._library.p4sw_read_counts(
            self.handle, (c_uint32 * len(places))(*places), len(places), values
        )
        return list(map(Count, values[0::2], values[1::2]))

    def write_counter(self, name: str, index: int | None, count: Count) -> None:
        """Sets one cell, or with None all of them."""
        counter = self.counter(name, index)
        first, cells = (0, counter.size) if index is None else (index, 1)
        self._library.p4sw_write_counts(self.handle, counter.first + first, cells, *count)

    def process(
        self, frame: bytes, port: int, *, now_ns: int = 0, wait_ns: int = 0, depth: int = 0
    ) -> tuple[int, bytes] | None:
        """The egress port and the frame that leaves, after the given wait behind `depth` others."""
        state_bytes, max_header_bytes = (c_uint32 * 2).from_address(self.handle)
        state = (c_uint64 * (state_bytes // 8 + 1))()
        out = ctypes.create_string_buffer(len(frame) + max_header_bytes)
        where = c_uint32(port)
        length = self._library.p4sw_process(
            self.handle, state, frame, len(frame), ctypes.byref(where), now_ns, wait_ns, depth, out
        )
        return None if length < 0 else (where.value, out.raw[:length])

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
def _load(program_json: str | bytes) -> tuple[Program, ctypes.CDLL]:
    program = translate(program_json)
    return program, load(program_library(program.source), _SIGNATURES)
