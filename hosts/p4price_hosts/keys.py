"""The kinds of key that a sender declares. Each knows its text, its range and its form in C."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from p4price.base import units
from p4price.errors import InputError

ONE = 1 << 32
_MOST = 1 << 59  # a key with no upper limit saturates here: 2^27 in fixed point


@dataclass(frozen=True)
class Key:
    name: str
    help: str
    default: Any = None  # None reaches C as 0

    def parse(self, text: str, /) -> Any:
        """Raises ValueError."""
        return text.lower()

    def check(self, value: Any) -> None:
        """Raises InputError."""

    def encode(self, value: Any) -> int:
        return int(bool(value))

    def limits(self) -> tuple[int, int]:
        """In C."""
        return 0, 1


@dataclass(frozen=True)
class Flag(Key):
    default: bool = False

    parse = staticmethod(units.parse_flag)


@dataclass(frozen=True)
class Choice(Key):
    """In C, the place of the value among the choices."""

    choices: Sequence[str] = ()

    def check(self, value: Any) -> None:
        if value not in self.choices:
            raise InputError(f"unknown {self.name} {value!r}: use {' or '.join(self.choices)}")

    def encode(self, value: Any) -> int:
        return self.choices.index(value) if value else 0

    def limits(self) -> tuple[int, int]:
        return 0, len(self.choices) - 1


@dataclass(frozen=True)
class Number(Key):
    """In C, Q32.32 fixed point."""

    low: float = 0
    high: float = 1

    scale: ClassVar[float] = ONE

    def parse(self, text: str, /) -> float:
        return units.parse_number(text)

    def show(self, value: float, /) -> str:
        return f"{value:.12g}"

    def check(self, value: Any) -> None:
        if not isinstance(value, int | float) or not self.low <= value <= self.high:
            limits = f"from {self.low:.6g} to {self.high:.12g}"
            raise InputError(f"{self.name} is {value!r}: it must be {limits}")

    def encode(self, value: Any) -> int:
        return round(min((value or 0) * self.scale, _MOST))

    def limits(self) -> tuple[int, int]:
        return 0 if self.default is None else self.encode(self.low), self.encode(self.high)


class Share(Number):
    """Text may give it in per cent."""

    parse = staticmethod(units.parse_fraction)


class Count(Number):
    scale = 1
    parse = staticmethod(units.parse_integer)


class Time(Number):
    """Seconds, and in C nanoseconds."""

    scale = 1e9
    parse = staticmethod(units.parse_time)
    show = staticmethod(units.format_time)


class Rate(Number):
    """Whole bits a second."""

    scale = 1
    parse = staticmethod(units.parse_rate)
    show = staticmethod(units.format_rate)
