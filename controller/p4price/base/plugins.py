"""Finds declarations: those of a package's own modules, and those that users have installed."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import entry_points
from typing import TypeVar

from p4price.errors import InputError

T = TypeVar("T")


def declared(package: str, base: type[T], group: str | None = None) -> list[type[T]]:
    """The subclasses of `base` that set a `name`: in `package`, then in the entry-point `group`."""
    found: dict[str, type[T]] = {}
    for kind in (*_in_package(package, base), *(_installed(group, base) if group else ())):
        name = vars(kind)["name"]
        if (first := found.setdefault(name, kind)) is not kind:
            raise InputError(f"{first.__module__} and {kind.__module__} both declare {name!r}")
    return list(found.values())


def _is_declaration(value: object, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base) and "name" in vars(value)


def _in_package(package: str, base: type[T]) -> Iterator[type[T]]:
    for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
        members = vars(import_module(module.name)).values()
        yield from (member for member in members if _is_declaration(member, base))


def _installed(group: str, base: type[T]) -> Iterator[type[T]]:
    for entry in sorted(entry_points(group=group), key=lambda entry: entry.name):
        place = f"the entry point '{entry.name} = {entry.value}' of {group}"
        try:
            kind = entry.load()
        except Exception as error:
            raise InputError(f"cannot load {place}: {type(error).__name__}: {error}") from error
        if not _is_declaration(kind, base):
            raise InputError(f"{place} must be a subclass of {base.__name__} that sets `name`")
        yield kind
