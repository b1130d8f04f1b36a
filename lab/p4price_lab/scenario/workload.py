"""Random traffic that is the same on every target."""

import random

from p4price_lab.scenario.flow import Flow

UDP_FRAME_OVERHEAD = {4: 42, 6: 62}


def generator_of(flow: Flow, index: int, seed: int) -> random.Random:
    # Python keeps text seeds and random() the same from version to version.
    return random.Random(f"{seed}/{flow.name}/{index}")


def web_schedule(
    flow: Flow, index: int, seed: int, start: float, stop: float
) -> list[tuple[float, int]]:
    """The (start, bytes) of each transfer: Poisson arrivals, and Pareto sizes of mean `size`."""
    generator = generator_of(flow, index, seed)
    smallest = flow.size * (flow.shape - 1) / flow.shape
    transfers = []
    time = start
    while (time := time + generator.expovariate(flow.arrivals)) < stop:
        transfers.append((time, max(1, round(smallest * generator.paretovariate(flow.shape)))))
    return transfers


def stream_interval(flow: Flow, ip: int) -> float:
    """Seconds between a stream's datagrams, or between probes."""
    return _frame_bits(flow, ip) / flow.rate if flow.rate else flow.interval


def stream_rate(flow: Flow, ip: int) -> float | None:
    """Bit/s of frames, for traffic that sends them at a fixed rate."""
    return (flow.rate or _frame_bits(flow, ip) / flow.interval) if flow.is_stream else None


def first_datagram(flow: Flow, index: int, seed: int, start: float) -> float:
    """Each call has a phase of its own. Calls in step would reach a queue as one burst."""
    if flow.traffic != "voice":
        return start
    return start + flow.interval * generator_of(flow, index, seed).random()


def _frame_bits(flow: Flow, ip: int) -> int:
    return 8 * (flow.size + UDP_FRAME_OVERHEAD[ip])
