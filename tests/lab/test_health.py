"""When the lab says that the CPU, and not the network, set the figures."""

from itertools import pairwise

import pytest

from p4price_lab.runners.mininet.control import timetable
from p4price_lab.runners.mininet.health import CpuUse, judge

START = CpuUse(time=100, total=500, idle=400, stolen=7, threads={("switch s1", "9"): 3})


def after_ten_seconds(idle=12, stolen=0, switch=4, agent=1):
    """On two cores."""
    threads = {("switch s1", "9"): 3 + switch, ("an agent", "12"): agent}
    return CpuUse(110, 520, 400 + idle, 7 + stolen, threads)


def test_a_machine_that_keeps_up_gets_no_warning():
    warnings, figures = judge(START, after_ten_seconds(), [{"tx_frames": 1000, "late_frames": 2}])
    assert warnings == []
    assert figures["cpu_load"] == 0.4


def test_other_programs_may_use_what_the_lab_leaves():
    assert judge(START, after_ten_seconds(idle=0), [])[0] == []


@pytest.mark.parametrize(
    ("cpu", "counters", "sign"),
    [
        ({"idle": 1, "switch": 8, "agent": 7}, {}, "the cores were 95% busy"),
        ({"stolen": 2}, {}, "the hypervisor took 10%"),
        ({"switch": 9.8}, {}, "switch s1 used a whole core"),
        ({}, {"tx_frames": 1000, "late_frames": 50}, "5.0% of frames"),
        ({}, {"socket_drops": 600, "send_errors": 1}, "1,202 frames were lost"),
    ],
)
def test_each_sign_of_overload_is_named(cpu, counters, sign):
    (warning,), _ = judge(START, after_ten_seconds(**cpu), [counters, counters])
    assert warning.startswith("The CPU was a bottleneck")
    assert sign in warning


@pytest.mark.parametrize(("warmup", "duration"), [(0, 1), (0.33, 7.01), (10, 45), (0.001, 0.002)])
def test_samples_fall_on_the_edges_of_the_measured_part(warmup, duration):
    times = timetable(warmup, duration, 0.2)
    assert {0, warmup, duration} <= set(times)
    assert times == sorted(set(times))
    assert max(b - a for a, b in pairwise(times)) <= 0.3
