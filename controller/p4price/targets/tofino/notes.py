"""Keeps a v1model entry in the last parameters of the Tofino entry that was made from it."""

from functools import cache

from p4price.laws.base import CHOICE_TABLE
from p4price.pipeline import load_pipeline
from p4price.switch import Entry
from p4price.targets.p4runtime.schema import Schema

_PARTS, _PART_BITS = 4, 128  # as NOTE in p4src/tna/sizes.p4


def to_note(entry: Entry) -> tuple[int, ...]:
    note = 0
    for (_, bits), value in zip(_params()[entry.action], entry.params, strict=True):
        note = note << bits | value
    assert note >> _PARTS * _PART_BITS == 0, "v1model's action has outgrown the note"
    return tuple((note >> part * _PART_BITS) % (1 << _PART_BITS) for part in range(_PARTS))


def from_note(entry: Entry) -> Entry:
    action = "use_law" if entry.table == CHOICE_TABLE else entry.action
    note = sum(value << part * _PART_BITS for part, value in enumerate(entry.params[-_PARTS:]))
    values = []
    for _, bits in reversed(_params()[action]):
        note, value = divmod(note, 1 << bits)
        values.append(value)
    return Entry(entry.table, entry.match, action, tuple(reversed(values)))


def named(entry: Entry) -> dict[str, int]:
    """A v1model entry's parameters, by their names in the P4 source."""
    return dict(zip((name for name, _ in _params()[entry.action]), entry.params, strict=True))


@cache
def _params() -> dict[str, list[tuple[str, int]]]:
    p4info = Schema(load_pipeline().p4info_path.read_text()).p4info
    return {
        action.preamble.name: [(param.name, param.bitwidth) for param in action.params]
        for action in p4info.actions
    }
