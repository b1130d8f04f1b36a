"""Prometheus metrics. A scrape takes what the drivers last read, and calls no switch."""

import errno
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from p4price.base.addresses import join_address, listening_address
from p4price.control.port_control import PortState
from p4price.daemon.journal import Journal, Role
from p4price.errors import P4PriceError
from p4price.mechanisms.alarms import Alarm
from p4price.status import PortStatus

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORTS = range(9859, 9891)  # clear of 9559 and up, where switches listen

_Journals = Callable[[], Mapping[str, Journal]]
_Ports = list[tuple[PortStatus, PortState]]
_PORT_LABELS = ("switch", "port")
_CLASS_LABELS = (*_PORT_LABELS, "class")

# Each name, with the attribute that it shows and its help.
_PORT_GAUGES = {
    "rate_bits_per_second": ("rate", "The port's rate."),
    "utilisation_ratio": ("utilisation", "The share of the rate in use."),
    "queue_delay_seconds": ("change.mean_wait", "The mean wait in the queue."),
    "price": ("change.mean_price", "The mean price that packets met."),
    "mark_ratio": ("change.mark_rate", "The share of ECN-capable packets marked."),
    "flows": ("flows", "Active flows."),
    "gamma": ("gamma", "The price of each packet of backlog."),
    "b0_packets": ("b0", "The backlog that is free."),
    "k": ("k", "The ratio between the classes."),
    "d_seconds": ("d", "The bound on class D's wait."),
    "target_seconds": ("queue.target", "The delay target."),
    "observing": ("queue.observe", "1 if marks and drops are only counted."),
}
_TOTALS = {
    "sent_packets": ("sent_packets", "Frames sent."),
    "sent_bytes": ("sent_bytes", "Bytes sent."),
    "markable_packets": ("markable", "ECN-capable packets sent."),
    "marked_packets": ("marked", "Packets that the law chose to mark."),
    "dropped_packets": ("dropped", "Packets dropped as they left the queue."),
    "would_drop_packets": ("would_drop", "Packets that an observing port would have dropped."),
    "overflowed_packets": ("overflowed", "Packets that a full buffer turned away."),
}


@contextmanager
def serving(address: str | None, journals: _Journals, refusals: Callable[[], int]) -> Iterator[str]:
    """Gives the URL. With no address it takes the first of DEFAULT_PORTS that is free."""
    registry = CollectorRegistry()
    registry.register(_Network(journals, refusals))
    ProcessCollector(registry=registry)
    if address is None:
        host, ports = DEFAULT_HOST, [*DEFAULT_PORTS, 0]
    else:
        host, *ports = listening_address("--metrics", address, "127.0.0.1:9859")
    server = _bind(host, ports, registry)
    try:
        yield f"http://{join_address(host, server.server_port)}/metrics"
    finally:
        server.shutdown()
        server.server_close()


def _bind(host: str, ports: list[int], registry: CollectorRegistry) -> Any:
    port, *others = ports
    try:
        return start_http_server(port, host, registry)[0]
    except (OSError, UnicodeError) as error:
        if others and getattr(error, "errno", None) == errno.EADDRINUSE:
            return _bind(host, others, registry)
        cause = getattr(error, "strerror", None) or "the host is unknown"
        raise P4PriceError(f"cannot serve metrics on {join_address(host, port)}: {cause}") from None


class _Network(Collector):
    def __init__(self, journals: _Journals, refusals: Callable[[], int]) -> None:
        self._journals = journals
        self._refusals = refusals

    def collect(self) -> Iterator[Metric]:
        journals = self._journals()
        yield CounterMetricFamily(
            "p4price_refused_reloads", "Edits of the network file refused.", self._refusals()
        )
        yield from _switch_metrics(journals)
        ports = [port for journal in journals.values() for port in journal.latest()]
        yield from _port_gauges(ports)
        yield from _totals(ports)


def _switch_metrics(journals: Mapping[str, Journal]) -> Iterator[Metric]:
    roles = GaugeMetricFamily("p4price_switch_role", "1 for our role.", labels=["switch", "role"])
    steps = CounterMetricFamily("p4price_switch_steps", "Tuning steps.", labels=["switch"])
    failures = CounterMetricFamily(
        "p4price_switch_failures", "Connections lost or refused.", labels=["switch"]
    )
    for name, journal in journals.items():
        for role in Role:
            roles.add_metric([name, role.value], journal.role is role)
        steps.add_metric([name], journal.steps)
        failures.add_metric([name], journal.failures)
    yield from (roles, steps, failures)


def _port_gauges(ports: _Ports) -> Iterator[Metric]:
    for name, (attribute, text) in _PORT_GAUGES.items():
        gauge = GaugeMetricFamily(f"p4price_port_{name}", text, labels=_PORT_LABELS)
        for status, _ in ports:
            if (value := attrgetter(attribute)(status)) is not None:
                gauge.add_metric(_labels(status), value)
        yield gauge
    alarms = GaugeMetricFamily(
        "p4price_port_alarm", "1 while the alarm stands.", labels=[*_PORT_LABELS, "alarm"]
    )
    flows = GaugeMetricFamily("p4price_class_flows", "Active flows.", labels=_CLASS_LABELS)
    for status, state in ports:
        for alarm in Alarm:
            alarms.add_metric([*_labels(status), alarm.value], alarm in status.alarms)
        for part in state.classes:
            flows.add_metric([*_labels(status), part.name], part.flows)
    yield from (alarms, flows)


def _totals(ports: _Ports) -> Iterator[Metric]:
    whole = [(_labels(status), state.reading) for status, state in ports]
    classes = [
        ([*_labels(status), part.name], part.reading)
        for status, state in ports
        for part in state.classes
    ]
    for scope, labels, rows in (("port", _PORT_LABELS, whole), ("class", _CLASS_LABELS, classes)):
        for name, (attribute, text) in _TOTALS.items():
            counter = CounterMetricFamily(f"p4price_{scope}_{name}", text, labels=labels)
            for values, reading in rows:
                counter.add_metric(values, getattr(reading, attribute))
            yield counter
        waits = CounterMetricFamily(
            f"p4price_{scope}_wait_seconds", "Waits, summed over the frames sent.", labels=labels
        )
        for values, reading in rows:
            waits.add_metric(values, reading.wait_us / 1e6)
        yield waits


def _labels(status: PortStatus) -> list[str]:
    return [status.switch, str(status.port)]
