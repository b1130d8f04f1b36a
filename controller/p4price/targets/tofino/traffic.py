"""Tofino's queues, set over BF Runtime. Sizes are in cells, and each pipe has its own queues."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from p4price.errors import P4PriceError
from p4price.settings.tofino import PIPE_SHIFT, Chip
from p4price.switch import Shape, Share
from p4price.targets.tofino.bfrt import BfRuntime, Row, Sized
from p4price.telemetry import PORTS

_POOL = "EG_APP_POOL_0"  # where the driver puts every queue at first
_MAX_WEIGHT = 1023
_BURST_FRAMES = 4


class _Place(NamedTuple):
    """Where a port's queues are among those of its group of ports."""

    group: int
    queues: Sequence[int]  # by the qid that ingress chooses
    queue_count: int


class TofinoManager:
    """It connects at its first call, because loading a program resets the traffic manager."""

    def __init__(self, label: str, runtime: BfRuntime, chip: Chip) -> None:
        self._label = label
        self._runtime = runtime
        self._chip = chip
        self._places: dict[int, _Place] = {}
        self._shapes: dict[int, Shape] = {}

    def shape(self, port: int, shape: Shape) -> None:
        """The rate is that on the wire. At the port's own speed it needs no shaper."""
        key = {"dev_port": Sized(port, 4)}
        self._places.pop(port, None)
        self._shapes[port] = shape
        if shape.rate_bps is None:
            self._runtime.modify("tm.port.sched_cfg", key, {"max_rate_enable": False})
            return
        is_slower = shape.rate_bps < self._speed(port, shape.rate_bps)
        self._check_pool(port, shape)
        if is_slower:
            shaping: Row = {
                "unit": "BPS",
                "provisioning": "MIN_ERROR",
                "max_rate": Sized(max(round(shape.rate_bps / 1000), 1), 4),
                "max_burst_size": Sized(_BURST_FRAMES * shape.frame_bytes, 4),
            }
            self._runtime.modify("tm.port.sched_shaping", key, shaping)
        self._runtime.modify("tm.port.sched_cfg", key, {"max_rate_enable": is_slower})
        self._limit(port, 0, shape.buffer_bytes)

    def share(self, port: int, shares: Sequence[Share]) -> None:
        if self._place(port).queue_count < len(shares):
            raise P4PriceError(
                f"{self._label}: port {port} has one queue, and its classes need two."
            )
        heaviest = max(share.weight for share in shares)
        for index, share in enumerate(shares):
            weight = max(round(share.weight / heaviest * _MAX_WEIGHT), 1)
            # Weights count only among queues of one priority.
            schedule: Row = {"dwrr_weight": Sized(weight, 2), "max_priority": "LOW"}
            key, pipe = self._key(port, index), port >> PIPE_SHIFT
            self._runtime.modify("tm.queue.sched_cfg", key, schedule, pipe=pipe)
            self._limit(port, index, share.buffer_bytes)

    def overflows(self, queues: Sequence[int]) -> list[int]:
        """The packets that each has turned away so far, by `telemetry.queue_id`."""
        drops = {}
        for pipe, members in groupby(sorted(queues, key=_pipe), key=_pipe):
            held = [q for q in members if q // PORTS < self._place(q % PORTS).queue_count]
            keys = [self._key(queue % PORTS, queue // PORTS) for queue in held]
            if keys:
                rows = self._runtime.read("tm.counter.queue", keys, ["drop_count_packets"], pipe)
                drops.update({queue: row[0] for queue, row in zip(held, rows, strict=True)})
        return [drops.get(queue, 0) for queue in queues]

    def _speed(self, port: int, rate: float) -> float:
        key = {"dev_port": Sized(port, 4)}
        ((name,),) = self._runtime.read("tm.port.sched_cfg", [key], ["scheduling_speed"])
        if not (gigabits := re.match(r"BF_SPEED_(\d+)G", name)):
            raise P4PriceError(
                f"{self._label}: port {port} has not been added. Loading a program removes all "
                "ports, so add it now (in bfshell: ucli, pm port-add), and start again."
            )
        if rate > int(gigabits[1]) * 1e9:
            raise P4PriceError(
                f"{self._label}: port {port} runs at {gigabits[1]}Gbit, which is below its 'rate'."
            )
        return int(gigabits[1]) * 1e9

    def _check_pool(self, port: int, shape: Shape) -> None:
        ((pool,),) = self._runtime.read("tm.pool.cfg", [{"pool": _POOL}], ["size_cells"])
        if (cells := self._chip.cells_for(shape.buffer_bytes, shape.frame_bytes)) > pool:
            raise P4PriceError(
                f"{self._label}: the buffer of port {port} takes {cells} cells, and {_POOL} has "
                f"{pool}. Make the buffer smaller, or the pool larger in tm.pool.cfg."
            )

    def _limit(self, port: int, index: int, buffer_bytes: int) -> None:
        cells = self._chip.cells_for(buffer_bytes, self._shapes[port].frame_bytes)
        limits: Row = {
            "guaranteed_cells": Sized(0, 4),
            "pool_id": _POOL,
            "pool_max_cells": Sized(cells, 4),
            "dynamic_baf": "DISABLE",
        }
        key, pipe = self._key(port, index), port >> PIPE_SHIFT
        self._runtime.modify("tm.queue.buffer", key, limits, action="shared_pool", pipe=pipe)

    def _place(self, port: int) -> _Place:
        if port not in self._places:
            names = ["pg_id", "egress_qid_queues", "port_queues_count"]
            (row,) = self._runtime.read("tm.port.cfg", [{"dev_port": Sized(port, 4)}], names)
            self._places[port] = _Place(*row)
        return self._places[port]

    def _key(self, port: int, index: int) -> Row:
        place = self._place(port)
        return {"pg_id": Sized(place.group, 1), "pg_queue": Sized(place.queues[index], 1)}


def _pipe(queue: int) -> int:
    return queue % PORTS >> PIPE_SHIFT
