"""Keeps an entry's metadata in its last parameters, which take no room on the chip.

The PI library that the SDE pins is older than `TableEntry.metadata`, and would drop it.
"""

from dataclasses import replace

from p4price.switch import Entry

PARAMS = ("note_0", "note_1", "note_2", "note_3")  # as NOTE in p4src/tna/sizes.p4
_PART_BYTES = 16
BYTES = len(PARAMS) * _PART_BYTES


def to_chip(entry: Entry) -> Entry:
    if not entry.metadata:
        return entry
    assert len(entry.metadata) == BYTES, "these values have outgrown the note"
    parts = (entry.metadata[at : at + _PART_BYTES] for at in range(0, BYTES, _PART_BYTES))
    params = (*entry.params, *(int.from_bytes(part, "big") for part in parts))
    return Entry(entry.table, entry.match, entry.action, params)


def from_chip(entry: Entry) -> Entry:
    """For an entry whose action has a note."""
    own, parts = entry.params[: -len(PARAMS)], entry.params[-len(PARAMS) :]
    metadata = b"".join(part.to_bytes(_PART_BYTES, "big") for part in parts)
    return replace(entry, params=own, metadata=metadata)
