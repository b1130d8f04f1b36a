"""Keeps the controller's record in the notes of `port_laws` for ports that no chip has."""

from collections.abc import Iterable, Iterator

from p4price.errors import P4PriceError
from p4price.settings.tofino import PIPE_SHIFT, PORTS_PER_PIPE
from p4price.switch import Entry
from p4price.targets.tofino import notes
from p4price.telemetry import PORTS

_KEYS = [port for port in range(PORTS) if port % (1 << PIPE_SHIFT) >= PORTS_PER_PIPE]
MOST_BYTES = len(_KEYS) * notes.BYTES


def is_page(entry: Entry) -> bool:
    return entry.match[0] in _KEYS


def split(record: bytes, blank: Entry) -> Iterator[Entry]:
    """The last page is padded with zeros, which zlib ignores after the end of its stream."""
    if len(record) > MOST_BYTES:
        raise P4PriceError(f"the settings take {len(record)} bytes, and Tofino keeps {MOST_BYTES}")
    for key, start in zip(_KEYS, range(0, len(record), notes.BYTES), strict=False):
        page = record[start : start + notes.BYTES].ljust(notes.BYTES, b"\0")
        yield notes.to_chip(Entry(blank.table, (key,), blank.action, metadata=page))


def join(pages: Iterable[Entry]) -> bytes:
    ordered = sorted(pages, key=lambda page: page.match)
    return b"".join(notes.from_chip(page).metadata for page in ordered)
