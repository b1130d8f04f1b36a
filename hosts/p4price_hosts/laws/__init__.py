"""The sender laws: ours, a module for each, and those of the entry points `p4price.senders`."""

import functools
import re
from collections.abc import Mapping

from p4price.base.plugins import declared
from p4price.errors import InputError
from p4price_hosts.declaration import BETA, COMMON_KEYS, SenderLaw
from p4price_hosts.stock import STOCK_TCP

DEFAULT_LAW = "price"  # number 0, which a socket runs if it only names our algorithm

_NAME = re.compile("[a-z][a-z0-9]*(-[a-z0-9]+)*")
_TAKEN = {"law", "signal", *(key.name for key in COMMON_KEYS if key is not BETA)}


@functools.cache
def sender_laws() -> Mapping[str, SenderLaw]:
    """By name. A law's place here is its number in C."""
    laws = [kind() for kind in declared(__name__, SenderLaw, "p4price.senders")]
    for law in laws:
        if fault := _fault(law):
            raise InputError(f"{law.__module__}: sender {law.name!r} {fault}")
    return {law.name: law for law in sorted(laws, key=lambda law: law.number)}


def own_senders() -> list[str]:
    """Those that no kernel has a form of."""
    return [name for name in sender_laws() if name not in STOCK_TCP]


def law_numbered(number: int) -> SenderLaw:
    return list(sender_laws().values())[number]


def _fault(law: SenderLaw) -> str | None:
    if not _NAME.fullmatch(law.name):
        return "needs a name of small letters, digits and hyphens"
    if law.name in STOCK_TCP and not law.stands_in:
        return "has the name of one of Linux's algorithms"
    for key in (*law.keys, *law.flow_keys):
        if not key.name.isidentifier():
            return f"declares {key.name!r}, which cannot name a field in C"
        if key.name in _TAKEN:
            return f"declares {key.name!r}, a key that every sender has"
        try:
            if key.default is not None:
                key.check(key.default)
        except InputError as error:
            return f"has a bad default: {error}"
    return None if law.header.is_file() else f"has no header {law.header}"
