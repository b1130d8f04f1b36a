"""Tofino's counters, shown in the layout and units that p4price.telemetry reads."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from p4price.switch import Cell, Count, Switch
from p4price.targets.tofino.lookups import BUCKET_EDGES_US
from p4price.telemetry import BUCKET_STRIDE, HEARTBEAT, PRICE_UNITS, TALLY_STRIDE, WAIT_UNITS_US

_UNITS = tuple(1 << bits for bits in range(16, 32, 3))  # as in p4src/tna/tally.p4
_TRAFFIC = ("sent", "marked", "markable", "dropped")
_SUMS = {"wait.tally": "wait.tally", "price.tally": "level.tally"}
_NOTHING = Count(0, 0)


class Counters:
    def __init__(
        self,
        chip: Switch,
        queue_ids: int,
        gap_bytes: int,
        overflows: Callable[[Sequence[int]], Sequence[int]],
        prices_per_level: Callable[[], Mapping[int, float]],
    ) -> None:
        self._chip = chip
        self._queue_ids = queue_ids
        self._gap_bytes = gap_bytes
        self._overflows = overflows
        self._prices_per_level = prices_per_level
        self._levels: dict[int, int] = {}
        self._prices: defaultdict[int, float] = defaultdict(float)

    def read(self, cells: Sequence[Cell]) -> list[Count]:
        """A sum is given whole, in the first cell of its tally."""
        sources = [self._sources(cell) for cell in cells]
        asked = list(dict.fromkeys(source for group in sources for source in group))
        counts = dict(zip(asked, self._chip.read_counters(asked), strict=True))
        firsts = [cell for cell in cells if cell.position % TALLY_STRIDE == 0]
        queues = [c.position // TALLY_STRIDE for c in firsts if c.counter == "overflow.tally"]
        overflows = dict(zip(queues, self._overflows(queues), strict=True))
        has_prices = any(cell.counter == "price.tally" for cell in firsts)
        prices = self._prices_per_level() if has_prices else {}
        return [
            self._value(cell, [counts[source] for source in group], overflows, prices)
            for cell, group in zip(cells, sources, strict=True)
        ]

    def _sources(self, cell: Cell) -> list[Cell]:
        name, position = cell
        ids = self._queue_ids
        if name in _TRAFFIC:
            return [cell] if position < ids else []
        if name in _SUMS:
            queue, digit = divmod(position, TALLY_STRIDE)
            cells = range(queue, len(_UNITS) * ids, ids) if queue < ids and digit == 0 else ()
            return [Cell(_SUMS[name], index) for index in cells]
        if name == "delay_histogram":
            queue, bucket = divmod(position, BUCKET_STRIDE)
            is_held = queue < ids and bucket // 2 < len(BUCKET_EDGES_US)
            return [Cell(name, bucket // 2 * ids + queue)] if is_held else []
        return [] if name in ("overflow.tally", "would_drop") else [cell]

    def _value(
        self,
        cell: Cell,
        counts: Sequence[Count],
        overflows: Mapping[int, int],
        prices: Mapping[int, float],
    ) -> Count:
        name, position = cell
        queue, digit = divmod(position, TALLY_STRIDE)
        if name == "overflow.tally" and digit == 0:
            return Count(overflows[queue], 0)
        if not counts:
            return _NOTHING
        packets, counted_bytes = counts[0]
        if name in _TRAFFIC and cell != HEARTBEAT:
            return Count(packets, counted_bytes + packets * self._gap_bytes)
        if name == "delay_histogram":  # each of Tofino's buckets spans two
            return Count((packets + position % 2) // 2, 0)
        if name not in _SUMS:
            return counts[0]
        total = sum(count.packets * unit for count, unit in zip(counts, _UNITS, strict=True))
        if name == "wait.tally":
            return Count(round(total / 1000 / WAIT_UNITS_US[0]), 0)
        # The chip sums levels. Each is worth what the gain was at about that time.
        self._prices[queue] += (total - self._levels.get(queue, total)) * prices.get(queue, 0)
        self._levels[queue] = total
        return Count(round(self._prices[queue] / PRICE_UNITS[0]), 0)
