"""The fewest writes that turn the installed entries into the wanted ones."""

from collections.abc import Iterable

from p4price.switch import Change, Entry, Prefix, Update

Key = tuple[str, tuple[int | Prefix, ...]]


def key_of(entry: Entry) -> Key:
    return entry.table, entry.match


def by_key(entries: Iterable[Entry]) -> dict[Key, Entry]:
    return {key_of(entry): entry for entry in entries}


def reconcile(
    installed: Iterable[Entry], wanted: Iterable[Entry], *, delete_first: bool = False
) -> list[Update]:
    """Deletes come last, once nothing refers to them, or first, to make room in a full table."""
    unwanted = by_key(installed)
    writes = []
    for entry in wanted:
        old = unwanted.pop(key_of(entry), None)
        if old != entry:
            writes.append(Update(Change.INSERT if old is None else Change.MODIFY, entry))
    deletes = [Update(Change.DELETE, entry) for entry in unwanted.values()]
    return deletes + writes if delete_first else writes + deletes
