"""Rates, buffers and delays, in virtual time."""

import random
import struct
from fractions import Fraction

import pytest

from p4price.switch import Overhead
from support.softswitch import DROP_IN_EGRESS, STAMP, URGENT, frame

MS = 1_000_000


def serials(frames):
    return [data[-1] for _, data in frames]


@pytest.mark.parametrize("where", ["rate", "in_rate"])
@pytest.mark.parametrize("rate", [9_600, 50_000_000, 333_333_333, 400_000_000_000])
def test_each_frame_leaves_when_a_work_conserving_link_would_send_it(make_rig, where, rate):
    rng, rig = random.Random(rate), make_rig(**{where: rate})
    now, free, expected = 0, Fraction(0), []
    for _ in range(2000):
        size = rng.choice([60, 100, 1514, 9014])
        now += round(rng.expovariate(1) * 2700 * 8e9 / rate)  # just under a full load
        rig.put(now, frame(size=size))
        free = max(free, now) + Fraction(size * 8 * 10**9, rate)
        expected.append(free)
    errors = [abs(time - ideal) for (time, _), ideal in zip(rig.finish(), expected, strict=True)]
    assert max(errors) < 2


@pytest.mark.parametrize(
    ("overhead", "size", "charged"),
    [
        (Overhead(24), 1514, 1538),
        (Overhead(24, 84), 52, 84),
        (Overhead(16, is_ptm=True), 1514, 1530 + 24),
    ],
)
def test_overhead_takes_time_on_the_link_and_room_in_the_buffer(make_rig, overhead, size, charged):
    rig = make_rig(rate=8e6, buffer=10 * charged - 1)  # a byte takes a microsecond
    rig.charge(overhead)
    for _ in range(20):
        rig.put(0, frame(size=size))
    # One goes at once, and nine find room.
    assert [time for time, _ in rig.finish()] == [1000 * charged * n for n in range(1, 11)]


def test_late_wake_ups_change_nothing(make_rig):
    def run(step):
        rng, rig = random.Random(1), make_rig(rate=50e6, buffer=30_000, delays=(MS, 2 * MS))
        for index in range(1000):
            rig.put(index * 120_000, frame(STAMP, rng.choice([200, 1514]), index))
            if index % step == 0:
                rig.advance(index * 120_000)
        return rig.finish(), rig.drops(2)

    frames, drops = run(step=1)
    assert drops > 0
    assert run(step=173) == (frames, drops)


def test_delay_holds_in_both_directions_and_is_no_part_of_the_wait(make_rig):
    rig = make_rig(delays=(5 * MS, 2 * MS))
    rig.put(1000, frame(STAMP), port=1)
    rig.put(3000, frame(), port=2)
    ((time, stamped),) = rig.finish(2)
    assert (time, stamped[30:34]) == (7 * MS + 1000, bytes(4))
    assert rig.finish(1) == [(7 * MS + 3000, frame())]


def test_the_buffer_counts_bytes(make_rig):
    rig = make_rig(rate=1e6, buffer=3000)
    for serial, size in enumerate([1500, 1500, 1400, 1500, 100, 60]):
        rig.put(0, frame(size=size, serial=serial))
    assert (serials(rig.finish()), rig.drops(2)) == ([0, 1, 2, 4], 2)


def test_the_delay_line_drops_at_the_tail(make_rig):
    rig = make_rig(in_rate=8e6, buffer=3000)
    for serial, time in enumerate([0, 0, 0, 0, MS - 1000, MS]):
        rig.put(time, frame(size=1000, serial=serial))
    assert (serials(rig.finish()), rig.drops(1)) == ([0, 1, 2, 5], 2)


def test_a_port_with_no_rate_never_queues(make_rig):
    rig = make_rig(buffer=0)
    for _ in range(50):
        rig.put(7, frame())
    assert rig.finish() == [(7, frame())] * 50


def test_egress_sees_the_depths_and_the_wait(make_rig):
    rig = make_rig(rate=8e6)
    for _ in range(4):
        rig.put(0, frame(STAMP, 968))  # 1000 bytes with the stamp, so 1 ms
    stamps = [struct.unpack("!IIII", data[30:46]) for _, data in rig.finish()]
    assert stamps == [(0, 0, 0, 968), (1000, 0, 2, 968), (2000, 1, 1, 968), (3000, 2, 0, 968)]


def test_a_frame_dropped_in_egress_takes_no_time(make_rig):
    rig = make_rig(rate=8e6)
    for packet in (frame(size=1000), frame(DROP_IN_EGRESS, 1000), frame(size=1000)):
        rig.put(0, packet)
    assert [time for time, _ in rig.finish()] == [MS, 2 * MS]


def test_priority_queues_share_one_rate(make_rig):
    rig = make_rig(rate=8e6, queues=2)
    for serial in range(3):
        rig.put(0, frame(size=1000, serial=serial))
    rig.put(MS // 2, frame(URGENT, 1000, serial=9))
    frames = rig.finish()
    assert serials(frames) == [0, 9, 1, 2]
    assert frames[-1][0] == 4 * MS


def test_a_priority_with_no_queue_is_dropped_as_on_bmv2(make_rig):
    rig = make_rig(queues=1)
    rig.put(0, frame(URGENT))
    assert rig.finish() == []
