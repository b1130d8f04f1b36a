"""Keeps the controller's record in entries of `port_laws` for ports that no chip has.

The PI library that the SDE pins is older than `TableEntry.metadata`, and would drop it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from p4price.errors import P4PriceError
from p4price.settings.tofino import PIPE_SHIFT, PORTS_PER_PIPE
from p4price.switch import Entry
from p4price.telemetry import PORTS

_PARTS, _PART_BYTES = 4, 16  # as NOTE in p4src/tna/sizes.p4
_PAGE_BYTES = _PARTS * _PART_BYTES
_KEYS = [port for port in range(PORTS) if port % (1 << PIPE_SHIFT) >= PORTS_PER_PIPE]
MOST_BYTES = len(_KEYS) * _PAGE_BYTES


def is_page(entry: Entry) -> bool:
    return entry.match[0] in _KEYS


def split(record: bytes, blank: Entry) -> Iterator[Entry]:
    """The last page is padded with zeros, which zlib ignores after the end of its stream."""
    if len(record) > MOST_BYTES:
        raise P4PriceError(f"the settings take {len(record)} bytes, and Tofino keeps {MOST_BYTES}")
    for key, start in zip(_KEYS, range(0, len(record), _PAGE_BYTES), strict=False):
        page = record[start : start + _PAGE_BYTES].ljust(_PAGE_BYTES, b"\0")
        parts = (page[at : at + _PART_BYTES] for at in range(0, _PAGE_BYTES, _PART_BYTES))
        yield replace(blank, match=(key,), params=tuple(int.from_bytes(p, "big") for p in parts))


def join(pages: Iterable[Entry]) -> bytes:
    ordered = sorted(pages, key=lambda page: page.match)
    return b"".join(part.to_bytes(_PART_BYTES, "big") for page in ordered for part in page.params)
