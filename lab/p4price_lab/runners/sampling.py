"""Fills a link's trace from what its controller reads, alike in real and in virtual time."""

from p4price.control.port_control import PortState
from p4price.switch import Switch
from p4price.telemetry import read_delay_histogram, read_longest_wait
from p4price_lab.results.recording import LinkSample, LinkTrace


class PortSampler:
    def __init__(self, switch: Switch, port: int, trace: LinkTrace) -> None:
        self._switch = switch
        self._port = port
        self._trace = trace
        self._at_warmup: list[list[int]] = []

    def add(self, state: PortState) -> None:
        trace = self._trace
        trace.samples.append(
            LinkSample(state.reading, state.gamma, state.b0, state.flows, k=state.k, d=state.d)
        )
        for one in state.classes:
            part = trace.classes.setdefault(one.name, LinkTrace(trace.source, trace.destination))
            part.samples.append(
                LinkSample(
                    one.reading, one.gamma, one.b0, one.flows, one.rate_bps, one.buffer_bytes
                )
            )

    def end_warmup(self) -> None:
        """Comes after the first `add`, which tells the port's classes."""
        self._at_warmup = self._histograms()

    def finish(self) -> None:
        """Of a run that was stopped within its warm-up, every packet counts."""
        histograms = self._histograms()
        if self._at_warmup:
            histograms = [
                [now - earlier for now, earlier in zip(*pair, strict=True)]
                for pair in zip(histograms, self._at_warmup, strict=True)
            ]
        self._trace.delay_histogram = list(map(sum, zip(*histograms, strict=True)))
        for index, part in enumerate(self._trace.classes.values()):
            part.delay_histogram = histograms[index]
            part.longest_wait_us = read_longest_wait(self._switch, self._port, index)

    def _histograms(self) -> list[list[int]]:
        classes = range(len(self._trace.classes) or 1)
        return [read_delay_histogram(self._switch, self._port, index) for index in classes]
