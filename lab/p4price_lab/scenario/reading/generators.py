"""The `topology` key: standard networks in a few lines.

The double bottleneck and the parking lot default to the sizes in S. Zimmermann, "Congestion
Pricing as Scalable, Efficient and Stable Congestion Control for Future IP Networks".
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field

from p4price.base import units
from p4price.base.fields import BufferSize, Delay, Rate, choice, ranged, whole
from p4price.base.model import Model
from p4price.base.problems import Place, Problem
from p4price.settings.port import MAX_PORT
from p4price_lab.scenario.model.link import Link, LinkQueue, LinkSettings

MAX_SENDERS = MAX_PORT - 1  # the bottleneck takes one port
MAX_BOTTLENECKS = 100

_KEYS = {
    "dumbbell": ("rtts", "hosts_per_rtt", "spread"),
    "double-bottleneck": ("delays",),
    "parking-lot": ("delays",),
}
_CHAINS = {
    "double-bottleneck": (96e6, (0.001, 0.015)),
    "parking-lot": (48e6, (0.008, 0.024, 0.008, 0.008)),
}
_CHAIN_ACCESS = {"rate": 1e9, "delay": 0.001}

one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Generated(NamedTuple):
    hosts: list[str]
    switches: list[str]
    links: list[tuple[Link, Place]]  # each with the place of its settings, within `topology`


class Generator(Model):
    kind: Annotated[str, choice("kind of topology", _KEYS)]
    rate: Rate | None = None
    buffer: BufferSize | None = None
    queue: LinkQueue = LinkQueue()
    access: LinkSettings = LinkSettings()
    rtts: Annotated[tuple[Delay, ...], one_or_many] = ()
    hosts_per_rtt: Annotated[int, whole(1, MAX_SENDERS)] = 1
    spread: Annotated[float, ranged(units.parse_share, 0, 0.9, "{:.0%}".format)] = 0.0
    delays: Annotated[tuple[Delay, ...], one_or_many] = Field((), max_length=MAX_BOTTLENECKS)

    def generate(self) -> Generated:
        return self._dumbbell() if self.kind == "dumbbell" else self._chain()

    def _problems(self) -> Iterator[Problem]:
        foreign = {key for keys in _KEYS.values() for key in keys} - set(_KEYS[self.kind])
        for key in sorted(foreign & self.model_fields_set):
            yield Problem((key,), f"a {self.kind} has no '{key}'; it takes '{_KEYS[self.kind][0]}'")
        if self.kind == "dumbbell":
            yield from self._dumbbell_problems()
        elif self.kind == "double-bottleneck" and len(self.delays) not in (0, 2):
            yield Problem(("delays",), "give two delays, or use 'kind: parking-lot'")

    def _dumbbell_problems(self) -> Iterator[Problem]:
        if self.rate is None:
            yield Problem(("rate",), "a dumbbell needs its bottleneck's rate, such as 50Mbit")
        if not self.rtts:
            yield Problem(("rtts",), "a dumbbell needs its round trips, such as [10ms, 40ms]")
        if "delay" in self.access.model_fields_set:
            yield Problem(("access", "delay"), "'rtts' sets a dumbbell's delays; remove this key")
        if self.spread and self.hosts_per_rtt == 1:
            yield Problem(("spread",), "this needs several hosts; add, say, 'hosts_per_rtt: 4'")
        if (senders := len(self.rtts) * self.hosts_per_rtt) > MAX_SENDERS:
            yield Problem(("rtts",), f"{senders} sending hosts; the limit is {MAX_SENDERS}")

    def _bottleneck(self, number: int, rate: float | None, delay: float) -> tuple[Link, Place]:
        given = {key: getattr(self, key) for key in self.model_fields_set & {"buffer", "queue"}}
        return Link(ends=(f"s{number}", f"s{number + 1}"), rate=rate, delay=delay, **given), ()

    def _access(self, host: str, switch: str, **defaults: float) -> tuple[Link, Place]:
        given = {key: getattr(self.access, key) for key in self.access.model_fields_set}
        return Link(ends=(host, switch), **(defaults | given)), ("access",)

    def _dumbbell(self) -> Generated:
        last = self.hosts_per_rtt - 1
        factors = [1 + self.spread * (2 * i - last) / max(last, 1) for i in range(last + 1)]
        delays = [round(rtt * factor / 2, 9) for rtt in self.rtts for factor in factors]
        senders = {f"sender{number}": delay for number, delay in enumerate(delays, 1)}
        links = [self._access(host, "s1", delay=delay) for host, delay in senders.items()]
        links += [self._bottleneck(1, self.rate, 0.0), self._access("receiver", "s2")]
        return Generated([*senders, "receiver"], ["s1", "s2"], links)

    def _chain(self) -> Generated:
        rate, delays = _CHAINS[self.kind]
        network = Generated([], ["s1"], [])
        for number, delay in enumerate(self.delays or delays, 1):
            network.hosts.extend((f"in{number}", f"out{number}"))
            network.switches.append(f"s{number + 1}")
            network.links.append(self._access(f"in{number}", f"s{number}", **_CHAIN_ACCESS))
            network.links.append(self._bottleneck(number, self.rate or rate, delay))
            network.links.append(self._access(f"out{number}", f"s{number + 1}", **_CHAIN_ACCESS))
        return network
