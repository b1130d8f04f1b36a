"""Restates a port's v1model entries, whose work is in µs, in Tofino's bytes, ns and logarithms.

Each function gives the entries that the new one needs, and then that one, with its note.
"""

from collections.abc import Callable, Iterator, Mapping

from p4price.errors import InputError
from p4price.laws.base import CHOICE_TABLE
from p4price.mechanisms.lookups import from_log_gain
from p4price.queueing.allotment import LOCAL_POOL, MCP_REQUEST
from p4price.queueing.flows import EPOCH_CELLS
from p4price.switch import Entry, Prefix
from p4price.targets.tofino import lookups
from p4price.targets.tofino.lookups import WORD_BITS, log_factor
from p4price.targets.tofino.notes import named, to_note
from p4price.telemetry import PORTS, queue_id

TICK_US = 65.536
PRICE_ONE = 1 << 16

_WORD = (1 << WORD_BITS) - 1
_MOST_LEVEL = 1 << 30
_EXPLICIT = 2  # as in p4src/shared/quote.p4
_TICK_BITS = 6  # a tick is 2^6 of v1model's µs, and 2.4% more
_COUNTED_PERIODS = 1 << 16  # after an idle spell of more, the price is zero
_MOST_VIRTUAL_BYTES = 1 << 29
_CHOICES = {1: "use_backlog", 2: "use_rule", 3: "use_virtual_queue", 6: "use_load_code"}

_Params = Mapping[str, int]


def restate(entry: Entry, byte_time: float) -> list[Entry]:
    """`byte_time` is the µs that v1model's entry takes a byte to last."""
    queue = entry.match[0]
    assert isinstance(queue, int)
    *needed, last = _RESTATERS[entry.action](entry, queue, named(entry), byte_time)
    return [*needed, Entry(last.table, last.match, last.action, (*last.params, *to_note(entry)))]


def can_restate(entry: Entry) -> bool:
    is_choice = entry.table == CHOICE_TABLE
    return entry.action in _RESTATERS and (not is_choice or entry.params[0] in _CHOICES)


def byte_time_of(choice: Entry) -> float:
    return named(choice)["byte_time"] / (1 << 24)


def price_per_level(entry: Entry, byte_time: float) -> float:
    """What one unit of a priced law's level is worth."""
    unit = 1e-3 if entry.action == "price_by_backlog" else _unit_time(byte_time)
    return named(entry)["price_gain"] / (1 << 32) * unit


def _with(entry: Entry, *params: int) -> Entry:
    return Entry(entry.table, entry.match, entry.action, params)


def _nanos(micros: int) -> int:
    return min(1000 * micros, _WORD)


def _classic(given: _Params) -> tuple[int, ...]:
    spread = lookups.log_spread(given["coupling"] / (1 << 16))
    return _nanos(given["drop_above"]), spread, given["is_coupled"]


def _tariff(queue: int, given: _Params, unit: float) -> tuple[int, ...]:
    """`unit` is the µs for which one of Tofino's levels stands."""
    log_gain = lookups.log_gain(from_log_gain(given["log_gain"]) * unit)
    if log_gain > lookups.MAX_LOG_GAIN:
        raise InputError(f"port {queue % PORTS}: gamma is too high for Tofino at this rate")
    price_gain = given["price_gain"] / (1 << 32) * unit * PRICE_ONE
    return int(given["signal"] == _EXPLICIT), log_gain, log_factor(price_gain)


def _choice(entry: Entry, queue: int, given: _Params, byte_time: float) -> Iterator[Entry]:
    yield Entry(entry.table, entry.match, _CHOICES[given["law"]])


def _backlog(entry: Entry, queue: int, given: _Params, byte_time: float) -> Iterator[Entry]:
    head_start = 1000 * (given["head_start"] - given["free_wait"])
    head_start = min(max(head_start, -2 * _MOST_LEVEL), _MOST_LEVEL)
    yield _with(entry, *_classic(given), *_tariff(queue, given, 1e-3), head_start & _WORD)


def _shift(byte_time: float) -> int:
    """A price rule's level counts bytes in units that let it hold four seconds' worth."""
    return next((bits for bits in (0, 4) if (_MOST_LEVEL << bits) * byte_time >= 4e6), 8)


def _unit_time(byte_time: float) -> float:
    return (1 << _shift(byte_time)) * byte_time


def _rule(entry: Entry, queue: int, given: _Params, byte_time: float) -> Iterator[Entry]:
    shift, unit = _shift(byte_time), _unit_time(byte_time)
    ticks = 1 << max(given["period_bits"] - _TICK_BITS, 0)
    stretch = ticks * TICK_US / (1 << given["period_bits"])
    alpha = given["alpha"] / (1 << 24) * stretch
    allowance = (given["capacity"] / 256 * stretch + alpha * given["free_wait"]) / unit
    truncated = (1 - 1 / (1 << shift)) / 2  # what the shift takes off the arrivals, on average

    def settle(elapsed: Prefix, drain: float, weight: float) -> Entry:
        params = (-round(min(drain, _MOST_LEVEL)) & _WORD, log_factor(weight))
        return Entry("rule.periods", (queue, elapsed), "rule.settle", params)

    for span in lookups.octaves(1, _COUNTED_PERIODS, 4):
        periods = (span[0] + span[-1]) / 2
        elapsed = lookups.prefix_of(range(span.start * ticks, span.stop * ticks))
        yield settle(elapsed, periods * allowance - truncated, periods * alpha / 1000 / unit)
    yield settle(Prefix(0, 0), _MOST_LEVEL, 0)
    yield _with(entry, *_classic(given), *_tariff(queue, given, unit), -ticks & _WORD, shift)


def _virtual_queue(entry: Entry, queue: int, given: _Params, byte_time: float) -> Iterator[Entry]:
    bytes_per_ns = given["theta"] / (1 << 16) / byte_time / 1000
    limit = min(round(given["limit"] / (1 << 16) / byte_time), _MOST_VIRTUAL_BYTES)
    yield _with(entry, *_classic(given), log_factor(bytes_per_ns), limit)


def _load_code(entry: Entry, queue: int, given: _Params, byte_time: float) -> Iterator[Entry]:
    ticks = max(round(given["window"] / TICK_US), 1)
    words_per_us = 1 / byte_time / 4
    scale = ticks * TICK_US / given["window"] * words_per_us
    loads = (min(round(given[key] * scale), _WORD) for key in ("moderate", "high", "overload"))
    yield _with(entry, ticks, log_factor(words_per_us / 1000), *loads)


def _dscps(mask: int) -> list[int]:
    return [dscp for dscp in range(64) if mask >> dscp & 1]


def _service(entry: Entry, port: int, given: _Params, byte_time: float) -> Iterator[Entry]:
    slots, epoch = given["slots"], given["epoch"] & 0xFFFF
    assert slots & slots - 1 == 0, "the controller rounds them for a switch that masks its hash"
    for index in range(1 if entry.action == "count_flows" else 2):
        queue = queue_id(port, index)
        # Tofino cannot flush a queue, so S-RD keeps d by the packets' ages too.
        deadline = _nanos(given["noted_d"]) if index and given["noted_d"] else _WORD
        cells = (queue * EPOCH_CELLS, queue * EPOCH_CELLS + epoch % EPOCH_CELLS)
        first_slot = given["first_slot"] + index * slots
        params = (epoch, first_slot, slots - 1, *cells, 1 - given["counts_acks"], deadline)
        yield Entry("flow_vectors", (queue,), "use_vector", params)
    for dscp in _dscps(given.get("delay_dscps", 0)):
        yield Entry("delay_dscps", (port, dscp), "join_class_d")
    yield _with(entry)


def _distrust(entry: Entry, port: int, given: _Params, byte_time: float) -> Iterator[Entry]:
    requests = (dscp for dscp in LOCAL_POOL if dscp & MCP_REQUEST)
    cleared = {dscp: dscp & ~MCP_REQUEST for dscp in requests}
    for dscp, new in (cleared | dict.fromkeys(_dscps(given["delay_dscps"]), 0)).items():
        yield Entry("untrusted_dscps", (port, dscp), "replace_dscp", (new,))
    yield _with(entry)


_RESTATERS: dict[str, Callable[[Entry, int, _Params, float], Iterator[Entry]]] = {
    "use_law": _choice,
    "price_by_backlog": _backlog,
    "price_by_rule": _rule,
    "mark_by_virtual_queue": _virtual_queue,
    "code_load": _load_code,
    "count_flows": _service,
    "serve_by_class": _service,
    "split_buffer": _service,
    "distrust": _distrust,
}
