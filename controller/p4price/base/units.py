"""Quantities as people type them. Results are in seconds, bit/s and bytes.

Every parser raises ValueError with the likely fix, and refuses what could be read in two ways.
"""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from p4price.base.problems import quoted

MARKS_PER_WEIGHT = 20.0  # a second

_QUANTITY = re.compile(
    r"([+-]?(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,3})?) *([^\d.,]*)", re.ASCII
)
_MAX_LENGTH = 64

_SECONDS = {
    spelling: Decimal(seconds)
    for seconds, spellings in {
        "1e-9": "ns nsec nsecs nanosecond nanoseconds",
        "1e-6": "us usec usecs μs μsec microsecond microseconds",
        "1e-3": "ms msec msecs millisecond milliseconds",
        "1": "s sec secs second seconds",
        "60": "min mins minute minutes",
        "3600": "h hr hour hours",
    }.items()
    for spelling in spellings.split()
}
_PREFIXES = {
    "": 1,
    **dict.fromkeys(("k", "kilo"), 10**3),
    **dict.fromkeys(("m", "mega"), 10**6),
    **dict.fromkeys(("g", "giga"), 10**9),
    **dict.fromkeys(("t", "tera"), 10**12),
    "ki": 2**10,
    "mi": 2**20,
    "gi": 2**30,
}
_DATA_UNIT = re.compile(
    rf"(?P<prefix>{'|'.join(_PREFIXES)})(?P<base>bits?|bytes?|b)"
    r"(?P<per_second>ps|(?:/|per)(?:s|sec|second))?",
    re.IGNORECASE | re.ASCII,
)
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_PACKETS = ("p", "pkt", "pkts", "packet", "packets", "frame", "frames")


@dataclass(frozen=True)
class Buffer:
    """A buffer's size, in the kind of unit that it was given in."""

    amount: float
    unit: Literal["s", "bytes", "packets"]

    def __str__(self) -> str:
        return format_time(self.amount) if self.unit == "s" else f"{self.amount:.0f} {self.unit}"


def _split(text: str, example: str) -> tuple[Decimal, str]:
    # NFKC folds no-break spaces, full-width digits and the micro sign. It would also turn 10³
    # into 103, so text with such digits is left as it is, to be refused.
    foldable = len(text) <= _MAX_LENGTH and all(unicodedata.category(c) != "No" for c in text)
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").strip() if foldable else ""
    if re.search(r"\d,\d", plain):
        raise ValueError(comma_advice(plain))
    if re.search(r"\d[ '\u2019]\d{3}", plain):
        joined = re.sub(r"(?<=\d)[ '\u2019](?=\d)", "", plain)
        raise ValueError(f"{quoted(text)} has its digits in groups; write {quoted(joined)}")
    match = _QUANTITY.fullmatch(plain)
    if not match or not math.isfinite(float(match[1])):
        raise ValueError(f"expected {example}, not {quoted(text)}")
    if re.match(r"[+-]?0\d", match[1]):
        raise ValueError(f"{quoted(text)} could be octal or decimal; drop the leading zero")
    return Decimal(match[1]), match[2].replace(" ", "")


def comma_advice(text: str) -> str:
    readings = [text.replace(",", ".")] if text.count(",") == 1 and "." not in text else []
    if re.search(r"\d,\d{3}(?!\d)", text) or not readings:
        readings.append(text.replace(",", ""))
    return f"{quoted(text)} has a comma in a number; write {' or '.join(map(quoted, readings))}"


def _wrong_unit(text: str, number: Decimal, unit: str, *units: str) -> ValueError:
    cause = f"has the unit {quoted(unit)}, which does not fit here" if unit else "has no unit"
    return ValueError(f"{quoted(text)} {cause}; write {' or '.join(f'{number}{u}' for u in units)}")


def parse_flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f"expected true or false, not {quoted(text)}")
    return _FLAGS[text.lower()]


def parse_number(text: str, units: tuple[str, ...] = ()) -> float:
    """A plain number, which may be followed by one of `units`."""
    number, unit = _split(text, "a number")
    if unit and unit.lower() not in units:
        raise ValueError(f"expected a plain number, not {quoted(text)}")
    return float(number)


def parse_integer(text: str, units: tuple[str, ...] = ()) -> int:
    number, unit = _split(text, "a whole number")
    if (unit and unit.lower() not in units) or number != int(number):
        raise ValueError(f"expected a whole number, not {quoted(text)}")
    if re.search(r"\.000(?!\d)", text):
        raise ValueError(
            f"{quoted(text)} could be {int(number)} or {int(number * 1000)}; write one"
        )
    return int(number)


def parse_window(text: str) -> float:
    return parse_number(text, _PACKETS)


def parse_share(text: str) -> float:
    number, unit = _split(text, "a share such as 20%")
    if unit != "%" and (unit or number):
        raise ValueError(f"expected a share such as 20%, not {quoted(text)}")
    return float(number / 100)


def parse_fraction(text: str) -> float:
    """As 0.2 or as 20%."""
    return parse_share(text) if "%" in text else parse_number(text)


def parse_time(text: str) -> float:
    number, unit = _split(text, "a time such as 2ms")
    if not number and not unit:
        return 0.0  # zero is zero in every unit
    if unit.lower() not in _SECONDS:
        raise _wrong_unit(text, number, unit, "ms", "s", "min" if unit.lower() == "m" else "us")
    return float(number * _SECONDS[unit.lower()])


def parse_rate(text: str) -> float:
    number, unit = _split(text, "a rate such as 50Mbit")
    match = _DATA_UNIT.fullmatch(unit)
    in_bytes = match is not None and match["base"].lower().startswith("byte")
    if not match or (in_bytes and not match["per_second"]):
        raise _wrong_unit(text, number, unit, "Mbit", "Gbit", "kbit")
    if match["base"] == "B":
        amount = f"{number}{match['prefix']}"
        raise ValueError(
            f"{quoted(text)} could be bits or bytes a second; write {amount}bit or {amount}byte/s"
        )
    return float(number * _PREFIXES[match["prefix"].lower()] * (8 if in_bytes else 1))


def parse_size(text: str) -> int:
    number, unit = _split(text, "a size such as 64kB")
    match = _DATA_UNIT.fullmatch(unit)
    if not match or match["per_second"] or match["base"].lower().startswith("bit"):
        raise _wrong_unit(text, number, unit, "B", "kB", "MB")
    if match["base"] == "b":
        raise ValueError(
            f"{quoted(text)} could be bits or bytes; for bytes write {number}{match['prefix']}B"
        )
    return round(number * _PREFIXES[match["prefix"].lower()])


def parse_buffer(text: str) -> Buffer:
    number, unit = _split(text, "a buffer such as 100ms, 64kB or 100 packets")
    match = _DATA_UNIT.fullmatch(unit)
    if unit.lower() in _SECONDS:
        buffer = Buffer(parse_time(text), "s")
    elif unit.lower() in _PACKETS:
        buffer = Buffer(parse_integer(text, _PACKETS), "packets")
    elif match and not match["per_second"]:
        buffer = Buffer(parse_size(text), "bytes")
    else:
        raise _wrong_unit(text, number, unit, "ms", "kB", " packets")
    if not 0 < buffer.amount < 1e15:
        raise ValueError(f"{quoted(text)} is {'too large' if number > 1 else 'no room at all'}")
    return buffer


def _scaled(value: float, units: dict[str, int]) -> str:
    """The shortest decimal that parses back to `value`, in the largest unit not above it."""
    exact = Decimal(repr(value))
    fitting = (unit for unit, power in units.items() if abs(exact.scaleb(-power)) >= 1)
    unit = next(fitting, list(units)[-1])
    number = exact.scaleb(-units[unit]).normalize()
    return f"{number:f}{unit}" if abs(number.adjusted()) < 12 else f"{number:e}{unit}"


def format_time(seconds: float) -> str:
    return _scaled(seconds, {"s": 0, "ms": -3, "us": -6}) if seconds else "0s"


def format_rate(bits_per_s: float) -> str:
    return _scaled(bits_per_s, {"Gbit": 9, "Mbit": 6, "kbit": 3, "bit": 0})


def rough_time(seconds: float) -> str:
    return format_time(float(f"{seconds:.3g}"))


def rough_number(value: float, digits: int = 3) -> str:
    """This many significant digits, but never an exponent."""
    rounded = float(f"{value:.{digits}g}")
    if rounded == 0:
        return "0"
    places = digits - 1 - math.floor(math.log10(abs(rounded)))
    return f"{value:,.{max(places, 0)}f}"


def rough_percent(fraction: float) -> str:
    """A small part is never shown as none."""
    if fraction != 0 and fraction < 1e-5:
        return "<0.001%"
    return f"{rough_number(100 * fraction, 2)}%" if fraction < 0.01 else f"{fraction:.1%}"
