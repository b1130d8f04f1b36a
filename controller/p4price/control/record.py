"""What a controller leaves on a switch about its own work. See docs/controller.md.

Entries hold settings in fixed point or not at all, and do not say who wrote them.
"""

import json
import zlib
from dataclasses import dataclass, replace
from functools import lru_cache

from p4price.base.files import check_format
from p4price.control.reconcile import Key
from p4price.errors import P4PriceError
from p4price.settings import Port
from p4price.settings.origin import Origin
from p4price.switch import Prefix
from p4price.targets.p4runtime.client import Client

FORMAT = 1


@dataclass(frozen=True)
class Record:
    origin: Origin
    ports: dict[int, Port]  # all that the controller has set, as they are in force
    forwarding: frozenset[Key] | None  # the keys that it wrote; None stands for all


def read_record(client: Client) -> Record | None:
    """None if no controller has left one, as the first release did not."""
    packed = client.read_record()
    return _unpack(client.label, packed) if packed else None


def write_record(client: Client, record: Record) -> None:
    packed = _pack(record)
    if len(packed) > client.record_bytes:
        packed = _pack(replace(record, forwarding=None))
    client.write_record(packed)


def _pack(record: Record) -> bytes:
    fields = {
        "format": FORMAT,
        "forwarding": None if record.forwarding is None else sorted(record.forwarding),
        "names": record.origin.names,
        "digest": record.origin.digest,
        "ports": {
            number: port.model_dump(mode="json", exclude_unset=True, by_alias=True)
            for number, port in sorted(record.ports.items())
        },
    }
    return zlib.compress(json.dumps(fields, separators=(",", ":")).encode())


@lru_cache(maxsize=32)
def _unpack(label: str, packed: bytes) -> Record:
    try:
        fields = json.loads(zlib.decompress(packed))
        check_format(f"the record on {label}", fields["format"], FORMAT)
        keys = fields["forwarding"]
        return Record(
            Origin(tuple(fields["names"]), fields["digest"]),
            {int(number): Port.model_validate(port) for number, port in fields["ports"].items()},
            None if keys is None else frozenset(_key(*key) for key in keys),
        )
    except (zlib.error, ValueError, LookupError, TypeError, AttributeError):
        raise P4PriceError(
            f"{label}: its record of its settings is damaged. "
            "Write them again with `p4price control --replace`."
        ) from None


def _key(table: str, match: list[int | list[int]]) -> Key:
    return table, tuple(part if isinstance(part, int) else Prefix(*part) for part in match)
