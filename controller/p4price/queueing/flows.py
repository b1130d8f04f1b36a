"""Turns the counters of p4src/v1model/services/flows.p4 into numbers of flows."""

import math
import secrets
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from p4price.switch import Cell, Count

FLOW_SLOTS = 1 << 18
PAPER_SLOTS = 18_000
EPOCH_CELLS = 8
EPOCHS_PER_EXPIRY = 5

_EPOCHS = 1 << 32
_EARLY = 0.1  # of a period: a step that comes this much too soon still counts


class Vectors(NamedTuple):
    """A port's place in the switch's pool of slots."""

    first_slot: int
    slots: int  # for each class


class Timer:
    """Keeps its period on average, whenever it is asked, and does not make up for a stall."""

    def __init__(self, period: float) -> None:
        self.period = period
        self._due = -math.inf

    def is_due(self, now: float) -> bool:
        return now >= self._due - _EARLY * self.period

    def restart(self, now: float) -> None:
        self._due = (self._due if now < self._due + self.period / 2 else now) + self.period


def estimate(used: int, slots: int) -> int:
    """The flows that most likely fill so many slots: b ln(b / z), with z slots unused."""
    return round(slots * math.log(slots / min(max(slots - used, 1), slots)))


class FlowCounter:
    """Counts the flows of the last `expiry` seconds in each of a port's queues."""

    def __init__(self, queues: Sequence[int], vectors: Vectors, expiry: float) -> None:
        self.layout = (tuple(queues), vectors, expiry)
        self.epoch = 0
        self.flows = (0,) * len(queues)
        self.timer = Timer(expiry / EPOCHS_PER_EXPIRY)
        self._slots = vectors.slots
        self._cells = [
            [Cell(name, queue * EPOCH_CELLS + cell) for name in ("slots_entered", "slots_left")]
            for queue in queues
            for cell in range(EPOCH_CELLS)
        ]
        # For each epoch of the window: its cell, and what each queue had there as it opened.
        self._window: deque[tuple[int, list[int]]] = deque(maxlen=EPOCHS_PER_EXPIRY)
        self._inherited = self.flows

    def resume(self, epoch: int, flows: Sequence[int]) -> None:
        """An earlier controller's counts stand until this one has seen a whole window."""
        self.epoch = epoch
        self.flows = self._inherited = tuple(flows)
        self._window.clear()

    def cells(self, now: float) -> list[Cell]:
        """What `advance` will need at this time."""
        return [cell for pair in self._cells for cell in pair] if self.timer.is_due(now) else []

    def advance(self, now: float, counts: Mapping[Cell, Count]) -> None:
        """If it is time, counts the flows and opens the next epoch."""
        if not self.timer.is_due(now):
            return
        self.timer.restart(now)
        held = [counts[entered].packets - counts[left].packets for entered, left in self._cells]
        is_whole = len(self._window) == EPOCHS_PER_EXPIRY
        self.flows = tuple(
            max(self._count(index, held), 0 if is_whole else inherited)
            for index, inherited in enumerate(self._inherited)
        )
        # Slots may hold any epoch of an earlier controller or port, so start far from them all.
        leap = 0 if self._window else EPOCH_CELLS * secrets.randbelow(_EPOCHS // EPOCH_CELLS)
        self.epoch = (self.epoch + 1 + leap) % _EPOCHS
        cell = self.epoch % EPOCH_CELLS
        self._window.append((cell, held[cell::EPOCH_CELLS]))

    def _count(self, index: int, held: Sequence[int]) -> int:
        used = sum(held[index * EPOCH_CELLS + cell] - start[index] for cell, start in self._window)
        return estimate(used, self._slots)
